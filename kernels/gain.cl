// Multiplies each channel of each RGBA pixel by gain / 256, saturating.
kernel void gain(global const uint* input, global uint* output, ulong first, ulong count, uint factor) {
    const ulong index = get_global_id(0);
    if (index < count) {
        const uint pixel = input[first + index];
        uint result = 0;
#pragma unroll
        for (uint shift = 0; shift < 32; shift += 8) {
            const uint channel = (((pixel >> shift) & 255u) * factor) >> 8;
            result |= (channel < 255u ? channel : 255u) << shift;
        }
        output[first + index] = result;
    }
}
