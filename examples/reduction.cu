// Each block adds up its share of the values, and stores one sum. Its size is a power of two.
__device__ void add_up(const unsigned* values, unsigned* sums, unsigned count) {
    extern __shared__ unsigned scratch[];
    unsigned sum = 0;
    for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
        sum += values[at];
    }
    scratch[threadIdx.x] = sum;
    for (unsigned span = blockDim.x / 2; span > 0; span /= 2) {
        __syncthreads();
        if (threadIdx.x < span) {
            scratch[threadIdx.x] += scratch[threadIdx.x + span];
        }
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = scratch[0];
    }
}

__global__ void partial(const unsigned* values, unsigned* sums, unsigned count) {
    add_up(values, sums, count);
}

__global__ void total(const unsigned* sums, unsigned* sum, unsigned count) {
    add_up(sums, sum, count);
}
