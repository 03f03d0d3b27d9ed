// As spin.cl.
__device__ unsigned long long own_clock_ns() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(unsigned* spun_ns, unsigned wanted_ns) {
    const unsigned long long begin = own_clock_ns();
    unsigned long long end = begin;
    while (end - begin < wanted_ns) {
        end = own_clock_ns();
    }
    *spun_ns = (unsigned)(end - begin);
}

__global__ void wanted(unsigned* spun_ns, unsigned wanted_ns) {
    *spun_ns = wanted_ns;
}
