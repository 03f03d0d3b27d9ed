#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>

namespace tickproof {

// The first CPU of /proc/cpuinfo. Arm's has none of x86's fields.
struct CpuModel {
    std::string vendor;
    std::string name;
    int family = 0;
    int model = 0;
    int stepping = 0;
    bool arm = false;

    // Of family 6.
    bool is_intel(std::initializer_list<int> models) const;

    bool is_ice_lake_server() const { return is_intel({0x6a, 0x6c}); }
    bool is_sapphire_rapids() const { return is_intel({0x8f}); }
};

CpuModel cpu_model(const std::filesystem::path& root);

}  // namespace tickproof
