// Put before every other kernel file. Each function has a twin on the host, in workloads/pattern.hpp.

// A kernel passes its `local` arguments through this, for the sake of ptx_prelude.cl.
#ifndef LOCAL_ARGUMENT
#define LOCAL_ARGUMENT(pointer) (pointer)
#endif

// One step of a chain. It is a bijection that keeps zero, so no other value ever becomes zero.
uint scramble(uint x) {
    return (x ^ (x >> 15)) * 0x2C1B3C6Du;
}

uint pattern_word(uint seed, ulong index) {
    return scramble(scramble((uint)index + seed) + 1u) | 1u;
}
