// Reads and writes every byte once, with the same instructions in every work-item.
kernel void stream(global const uint4* input, global uint4* output) {
    output[get_global_id(0)] = input[get_global_id(0)] * 3u;
}
