#pragma once

#include <string>
#include <vector>

#include "model/device.hpp"

namespace tickproof {

// "a, b, c and 4 more"
std::string name_a_few(const std::vector<std::string>& names);

// "NVIDIA H100 (NVIDIA CUDA)"
std::string title_of(const Device& device);

}  // namespace tickproof
