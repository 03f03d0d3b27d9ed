// A moving average of three, which stages each group's samples in local memory.
kernel void smooth(global const float* input, global float* output, local float* tile, uint count) {
    const uint at = get_global_id(0);
    const uint place = get_local_id(0) + 1;
    tile[place] = input[at];
    if (place == 1) {
        tile[0] = input[max(at, 1u) - 1];
    }
    if (place == get_local_size(0)) {
        tile[place + 1] = input[min(at + 1, count - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    output[at] = (tile[place - 1] + tile[place] + tile[place + 1]) * (1.0f / 3);
}

// The same, written to be plainly right.
kernel void smooth_plainly(global const float* input, global float* output, local float* tile, uint count) {
    const uint at = get_global_id(0);
    output[at] = (input[max(at, 1u) - 1] + input[at] + input[min(at + 1, count - 1)]) * (1.0f / 3);
}
