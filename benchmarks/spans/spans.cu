// The same kernels as CUDA C++.
using uint = unsigned;
using ulong = unsigned long long;
#define DEVICE __device__
#define kernel extern "C" __global__
#define GLOBAL
#define barrier(fence) __syncthreads()
#define get_local_id(side) threadIdx.x
#define get_group_id(side) blockIdx.x
#define get_global_id(side) (blockIdx.x * blockDim.x + threadIdx.x)

#include "spans.cl"
