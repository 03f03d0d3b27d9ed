#pragma once

#include "device/backend.hpp"
#include "device/cuda/calls.hpp"

namespace tickproof::cuda {

Backend backend();

// For what measures CUDA's own calls: the stream of the context's untimed queue.
CUstream_st* untimed_stream(DeviceContext& context);

}  // namespace tickproof::cuda
