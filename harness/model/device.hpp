#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

enum class DeviceKind { gpu, cpu, other };
constexpr std::array<std::string_view, 3> spellings(DeviceKind /*tag*/) {
    return {"gpu", "cpu", "other"};
}

constexpr const char* opencl_api = "opencl";
constexpr const char* cuda_api = "cuda";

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
    std::string api = opencl_api;  // the name of its back end
    Capabilities capabilities;
    bool kernel_clock = false;  // cl_khr_kernel_clock, with one clock for the whole device
};

inline bool is_cuda(const Device& device) {
    return device.api == cuda_api;
}

// "OpenCL" or "CUDA".
std::string api_title(const std::string& api);

// In the form of Device::uuid.
std::string uuid_text(std::span<const unsigned char, 16> bytes);

// What NVIDIA's management library says of a card at one moment. A count that it does not keep is empty.
struct CardState {
    std::optional<std::int64_t> corrected_errors;  // ECC, over the card's life
    std::optional<std::int64_t> uncorrected_errors;
    std::optional<std::int64_t> retired_pages;  // before Ampere
    std::optional<std::int64_t> remapped_rows;  // from Ampere on
    bool repair_pending = false;                // the card must be reset to retire or remap
    bool repair_failed = false;
    bool mig = false;
    bool confidential = false;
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
    std::vector<int> interrupt_cpus;           // as in Topology, of the device that was opened
    double build_s = 0;                        // what a small program took to build on that device
    std::vector<std::string> ignored_layers;   // named in OPENCL_LAYERS, but not mapped
    std::string requested_library;  // the real path of the library asked for with --driver, if it is mapped
    std::string requested_failure;  // why that library does not load
    std::string failure;            // why the API lists nothing, as an Error would say it
    std::string remedy;             // for that
    std::string output;             // what was printed meanwhile, such as why a layer refused to load
};

// Says that a device is no GPU; empty for a GPU.
std::string device_notice(const Device& device);

// Tells a card under CUDA from the same one under OpenCL: "NVIDIA H100 under CUDA".
std::string label_of(const Device& device);

// Its place in the lists, as --device takes it: "0:1" or "cuda:1".
std::string place_of(const Device& device);

// "NVIDIA H100 (NVIDIA CUDA)"
std::string title_of(const Device& device);

}  // namespace tickproof
