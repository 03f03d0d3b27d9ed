// c = a b, for square matrices of side n. It needs -DTILE, -DROWS and -DUNROLL.

// A work-group computes one tile of c from tiles of a and b in local memory, and each work-item ROWS of its
// rows.
kernel void tiled(global const float* a, global const float* b, global float* c, int n) {
    local float of_a[TILE][TILE];
    local float of_b[TILE][TILE];
    const int x = get_local_id(0);
    const int y = get_local_id(1) * ROWS;
    const int column = get_group_id(0) * TILE + x;
    const int row = get_group_id(1) * TILE + y;
    float sums[ROWS] = {0};
    for (int first = 0; first < n; first += TILE) {
        for (int r = 0; r < ROWS; ++r) {
            of_a[y + r][x] = a[(row + r) * n + first + x];
            of_b[y + r][x] = b[(first + y + r) * n + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll UNROLL
        for (int k = 0; k < TILE; ++k) {
            for (int r = 0; r < ROWS; ++r) {
                sums[r] += of_a[y + r][k] * of_b[k][x];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < ROWS; ++r) {
        c[(row + r) * n + column] = sums[r];
    }
}

kernel void naive(global const float* a, global const float* b, global float* c, int n) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; ++k) {
        sum += a[row * n + k] * b[k * n + column];
    }
    c[row * n + column] = sum;
}
