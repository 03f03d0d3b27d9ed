#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tickproof {

enum class GpuVendor { nvidia, amd, intel };

// A GPU as the kernel shows it, whether or not OpenCL does.
struct Gpu {
    GpuVendor vendor = GpuVendor::nvidia;
    std::string pci_address;  // empty in a sandbox that shows only the device file
    std::string model;        // empty unless the kernel driver names it
};

// Leaves out management and virtual display adapters, and cards that belong to a guest or to another
// container.
std::vector<Gpu> find_gpus(const std::filesystem::path& root = "/");

}  // namespace tickproof
