#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

enum class DeviceKind { gpu, cpu, other };
constexpr std::array<std::string_view, 3> spellings(DeviceKind /*tag*/) {
    return {"gpu", "cpu", "other"};
}

// What an API can give on a device. What rests on something that it lacks is not measured.
struct Capabilities {
    bool stamps = true;  // false: only each command's duration
    bool map = true;
    bool untimed_queue = true;  // a queue whose commands the driver does not time

    bool operator==(const Capabilities&) const = default;
};

// What a driver says about one device. These are claims, not measurements.
struct Device {
    int platform_index = 0;
    int device_index = 0;
    DeviceKind kind = DeviceKind::other;
    std::string name;
    std::string vendor;
    std::string platform;
    std::string version;
    std::string driver_version;
    std::string library;      // the real path of the library that serves the platform
    std::string pci_address;  // "0000:3b:00.0", or empty
    std::string uuid;         // 8-4-4-4-12 hex digits, or empty
    std::string newest_c;     // the newest OpenCL C that it compiles: "3.0"
    std::int64_t compute_units = 0;
    std::int64_t memory_bytes = 0;
    std::int64_t max_buffer_bytes = 0;
    std::int64_t claimed_tick_ns = 0;
    std::string api = "opencl";  // the name of its back end
    Capabilities capabilities;
};

struct Library {
    std::string path;
    std::string sha256;
};

// What a worker found when it loaded the drivers.
struct Inventory {
    std::vector<Device> devices;
    std::vector<std::string> empty_platforms;  // names of platforms with no device
    std::string loader;                        // the real path of the libOpenCL in use
    std::vector<std::string> libraries;        // real paths of all that loading the drivers mapped
    std::vector<std::string> ignored_layers;   // named in OPENCL_LAYERS, but not mapped
    std::string requested_library;  // the real path of the library asked for with --icd, if it is mapped
    std::string requested_failure;  // why that library does not load
    std::string output;             // what was printed meanwhile, such as why a layer refused to load
};

// Says that a device is no GPU; empty for a GPU.
std::string device_notice(const Device& device);

// "NVIDIA H100 (NVIDIA CUDA)"
std::string title_of(const Device& device);

}  // namespace tickproof
