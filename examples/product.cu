// c = a b, for square matrices of side n. It needs -DTILE, -DROWS and -DUNROLL.

// A block computes one tile of c from tiles of a and b in shared memory, and each thread ROWS of its rows.
__global__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float of_a[TILE][TILE];
    __shared__ float of_b[TILE][TILE];
    const int x = threadIdx.x;
    const int y = threadIdx.y * ROWS;
    const int column = blockIdx.x * TILE + x;
    const int row = blockIdx.y * TILE + y;
    constexpr int unroll = UNROLL;
    float sums[ROWS] = {};
    for (int first = 0; first < n; first += TILE) {
        for (int r = 0; r < ROWS; ++r) {
            of_a[y + r][x] = a[(row + r) * n + first + x];
            of_b[y + r][x] = b[(first + y + r) * n + column];
        }
        __syncthreads();
#pragma unroll unroll
        for (int k = 0; k < TILE; ++k) {
            for (int r = 0; r < ROWS; ++r) {
                sums[r] += of_a[y + r][k] * of_b[k][x];
            }
        }
        __syncthreads();
    }
    for (int r = 0; r < ROWS; ++r) {
        c[(row + r) * n + column] = sums[r];
    }
}

__global__ void naive(const float* a, const float* b, float* c, int n) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; ++k) {
        sum += a[row * n + k] * b[k * n + column];
    }
    c[row * n + column] = sum;
}
