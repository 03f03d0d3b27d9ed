// Kernels whose work-groups store when they began and ended, by the GPU's own clock. NVIDIA only.
#ifndef DEVICE
#define DEVICE
#define GLOBAL global
#endif

DEVICE ulong own_clock_ns() {
    ulong now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
    return now;
}

DEVICE void store_span(GLOBAL ulong* spans, ulong begin) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        const ulong end = own_clock_ns();
        spans[2 * get_group_id(0)] = begin;
        spans[2 * get_group_id(0) + 1] = end;
    }
}

kernel void spin(uint wanted_ns, GLOBAL ulong* spans) {
    const ulong begin = own_clock_ns();
    while (own_clock_ns() - begin < wanted_ns) {
    }
    store_span(spans, begin);
}

kernel void converge(GLOBAL float* out, uint steps, GLOBAL ulong* spans) {
    const ulong begin = own_clock_ns();
    float x = get_global_id(0);
    for (uint step = 0; step < steps; ++step) {
        x = x * 0.5f + 1;
    }
    out[get_global_id(0)] = x;
    store_span(spans, begin);
}

kernel void scale(GLOBAL const float4* in, GLOBAL float4* out, GLOBAL ulong* spans) {
    const ulong begin = own_clock_ns();
    float4 value = in[get_global_id(0)];
    value.x *= 2;
    value.y *= 2;
    value.z *= 2;
    value.w *= 2;
    out[get_global_id(0)] = value;
    store_span(spans, begin);
}
