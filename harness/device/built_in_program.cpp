#include "device/built_in_program.hpp"

#include "device/cuda/ptx.hpp"
#include "device/opencl/session.hpp"

namespace tickproof {

std::string built_in_program(const Device& device, const std::string& file, const std::string& options) {
    return is_cuda(device) ? cuda::built_in_ptx(file, options) : kernel_source(file);
}

}  // namespace tickproof
