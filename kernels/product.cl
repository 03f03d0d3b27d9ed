// C = A B for row-major square matrices whose side is a multiple of 128. A work-group of 256 computes one
// 128 by 128 tile, and each work-item 8 by 8 of it, in four quarters so that local reads do not collide.
#define TILE 128
#define DEPTH 8
// Padded, so that the transposing stores fall in different banks.
#define A_PITCH (TILE + 4)

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void product(global const float* a,
                                                                     global const float* b, global float* c,
                                                                     uint n) {
    // Two of each, so that one is filled while the other is read, and one barrier a step is enough.
    local float4 a_tiles[2][DEPTH * A_PITCH / 4];
    local float4 b_tiles[2][DEPTH * TILE / 4];
    const uint item = get_local_id(0);
    const uint first_row = get_group_id(1) * TILE;
    const uint first_column = get_group_id(0) * TILE;
    // A warp covers 4 by 8 work-items, which reads the least from local memory.
    const uint y = item / 64 * 4 + item / 8 % 4;
    const uint x = item / 32 % 2 * 8 + item % 8;

    global const float4* a_next = (global const float4*)(a + (first_row + item / 2) * n) + item % 2;
    global const float4* b_next = (global const float4*)(b + item / 32 * n + first_column) + item % 32;
    float4 a_part = *a_next;
    float4 b_part = *b_next;
    float4 left[8];
    float4 right[8];
#pragma unroll
    for (int row = 0; row < 8; ++row) {
        left[row] = right[row] = 0;
    }

    for (uint step = 0; step < n / DEPTH; ++step) {
        local float4* a_tile = a_tiles[step % 2];
        local float4* b_tile = b_tiles[step % 2];
        local float* a_slot = (local float*)a_tile + item % 2 * 4 * A_PITCH + item / 2;
        a_slot[0] = a_part.x;
        a_slot[A_PITCH] = a_part.y;
        a_slot[2 * A_PITCH] = a_part.z;
        a_slot[3 * A_PITCH] = a_part.w;
        b_tile[item] = b_part;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < n / DEPTH) {
            a_next += DEPTH / 4;
            b_next += DEPTH * n / 4;
            a_part = *a_next;
            b_part = *b_next;
        }
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) {
            const float4 upper = a_tile[k * (A_PITCH / 4) + y];
            const float4 lower = a_tile[k * (A_PITCH / 4) + y + 16];
            const float4 b_left = b_tile[k * (TILE / 4) + x];
            const float4 b_right = b_tile[k * (TILE / 4) + x + 16];
            const float column[8] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
#pragma unroll
            for (int row = 0; row < 8; ++row) {
                left[row] += column[row] * b_left;
                right[row] += column[row] * b_right;
            }
        }
    }
#pragma unroll
    for (int row = 0; row < 8; ++row) {
        global float4* line =
            (global float4*)(c + (first_row + row / 4 * 64 + y * 4 + row % 4) * n + first_column);
        line[x] = left[row];
        line[x + 16] = right[row];
    }
}
