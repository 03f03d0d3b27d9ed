// Put before every other kernel file. Each helper has a twin on the host, in workloads/pattern.hpp.

// One step of a chain. It is a bijection that keeps zero, so no other value ever becomes zero.
uint scramble(uint x) {
    return (x ^ (x >> 15)) * 0x2C1B3C6Du;
}

uint pattern_word(uint seed, ulong index) {
    return scramble(scramble((uint)index + seed) + 1u) | 1u;
}
