#pragma once

#include <string>

#include "model/device.hpp"

namespace tickproof {

// What the device's driver is given for kernels/FILE.cl: OpenCL C, or under CUDA the PTX that was made with
// these options. Throws Error when there is none.
std::string built_in_program(const Device& device, const std::string& file, const std::string& options);

}  // namespace tickproof
