// Spins until the GPU's own clock has advanced by `wanted_ns`, and stores how far it did. NVIDIA only.
ulong own_clock_ns() {
    ulong now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

kernel void spin(global uint* spun_ns, uint wanted_ns) {
    const ulong begin = own_clock_ns();
    ulong end = begin;
    while (end - begin < wanted_ns) {
        end = own_clock_ns();
    }
    *spun_ns = (uint)(end - begin);
}

kernel void wanted(global uint* spun_ns, uint wanted_ns) {
    *spun_ns = wanted_ns;
}
