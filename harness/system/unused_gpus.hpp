#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/device.hpp"

namespace tickproof {

struct UnusedGpu {
    std::string description;
    std::string remedy;
};

// The GPUs that the kernel shows and none of the OpenCL devices matches. One vendor's cards share an entry,
// as they share a remedy.
std::vector<UnusedGpu> find_unused_gpus(const std::vector<Device>& devices,
                                        const std::filesystem::path& root = "/");

}  // namespace tickproof
