#include "device/opencl/inventory.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "device/opencl/session.hpp"
#include "model/clean_text.hpp"
#include "model/error.hpp"
#include "system/libraries.hpp"

namespace tickproof {
namespace {

// Vendor queries that predate cl_khr_pci_bus_info.
constexpr cl_device_info nvidia_pci_bus = 0x4008;
constexpr cl_device_info nvidia_pci_slot = 0x4009;
constexpr cl_device_info nvidia_pci_domain = 0x400A;
constexpr cl_device_info amd_topology = 0x4037;

template <typename Value>
std::optional<Value> optional_info(const cl::Device& device, cl_device_info name) {
    Value value{};
    return clGetDeviceInfo(device(), name, sizeof value, &value, nullptr) == CL_SUCCESS ? std::optional(value)
                                                                                        : std::nullopt;
}

std::string pci_address_of(const cl::Device& device) {
    const auto address = [](unsigned domain, unsigned bus, unsigned slot, unsigned function) {
        return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
    };
    if (const auto pci = optional_info<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR)) {
        return address(pci->pci_domain, pci->pci_bus, pci->pci_device, pci->pci_function);
    }
    const auto bus = optional_info<cl_uint>(device, nvidia_pci_bus);
    const auto slot = optional_info<cl_uint>(device, nvidia_pci_slot);
    if (bus && slot) {
        return address(optional_info<cl_uint>(device, nvidia_pci_domain).value_or(0), *bus, *slot >> 3U,
                       *slot & 7U);
    }
    // A type word, of which 1 is PCIe, then padding; the last three bytes are bus, device and function.
    const auto topology = optional_info<std::array<cl_uchar, 24>>(device, amd_topology);
    return topology && (*topology)[0] == 1 ? address(0, (*topology)[21], (*topology)[22], (*topology)[23])
                                           : "";
}

std::string uuid_of(const cl::Device& device) {
    const auto bytes = optional_info<std::array<cl_uchar, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    return bytes ? uuid_text(*bytes) : "";
}

std::string newest_c_of(const cl::Device& device) {
    // OpenCL 3.0 devices say 1.2 in the old query, and list their real versions in a new one.
    if (const auto versions =
            optional_info<std::array<cl_name_version, 16>>(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS)) {
        const cl_version newest = std::ranges::max(*versions, {}, &cl_name_version::version).version;
        if (newest != 0) {
            return fmt::format("{}.{}", CL_VERSION_MAJOR(newest), CL_VERSION_MINOR(newest));
        }
    }
    const std::string claim = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
    return claim.substr(std::min(claim.size(), std::string_view("OpenCL C ").size()), 3);
}

bool has_kernel_clock(const cl::Device& device) {
    constexpr cl_device_info kernel_clock_capabilities = 0x1076;
    constexpr cl_bitfield device_scope = 1;
    return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_kernel_clock") != std::string::npos &&
           (optional_info<cl_bitfield>(device, kernel_clock_capabilities).value_or(0) & device_scope) != 0;
}

// Every object of a driver begins with its dispatch table, whose second entry is clGetPlatformInfo.
std::string library_of(const cl::Platform& platform) {
    return library_at((*reinterpret_cast<void* const* const*>(platform()))[1]);
}

DeviceKind kind_of(const cl::Device& device) {
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    if ((type & CL_DEVICE_TYPE_CPU) != 0) {
        return DeviceKind::cpu;
    }
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::other;
}

std::vector<cl::Platform> list_platforms() {
    std::vector<cl::Platform> platforms;
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0) {
        cl::Platform::get(&platforms);
    }
    return platforms;
}

// One driver that cannot list its devices must not hide those of the others.
std::vector<cl::Device> list_devices(const cl::Platform& platform) {
    std::vector<cl::Device> devices;
    cl_uint count = 0;
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) == CL_SUCCESS && count > 0) {
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    }
    return devices;
}

}  // namespace

Device describe_device(const cl::Device& device) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    return {
        .kind = kind_of(device),
        .name = device.getInfo<CL_DEVICE_NAME>(),
        .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
        .platform = platform.getInfo<CL_PLATFORM_NAME>(),
        .version = device.getInfo<CL_DEVICE_VERSION>(),
        .driver_version = device.getInfo<CL_DRIVER_VERSION>(),
        .library = library_of(platform),
        .pci_address = pci_address_of(device),
        .uuid = uuid_of(device),
        .newest_c = newest_c_of(device),
        .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
        .memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
        .max_buffer_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
        .claimed_tick_ns = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>()),
        .kernel_clock = has_kernel_clock(device)};
}

Inventory take_inventory(const std::string& requested_library) {
    // Copied first, because ocl-icd cuts the variable up in place.
    const char* layer_list = std::getenv("OPENCL_LAYERS");
    std::istringstream layers(layer_list != nullptr ? layer_list : "");

    Inventory inventory{.loader = library_at(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"))};
    const std::vector<cl::Platform> platforms = list_platforms();
    for (std::size_t p = 0; p < platforms.size(); ++p) {
        const std::vector<cl::Device> devices = list_devices(platforms[p]);
        if (devices.empty()) {
            inventory.empty_platforms.push_back(platforms[p].getInfo<CL_PLATFORM_NAME>());
        }
        for (std::size_t d = 0; d < devices.size(); ++d) {
            Device& device = inventory.devices.emplace_back(describe_device(devices[d]));
            device.platform_index = static_cast<int>(p);
            device.device_index = static_cast<int>(d);
        }
    }
    for (std::string layer; std::getline(layers, layer, ':');) {
        if (!layer.empty() && mapped_library(layer).empty()) {
            inventory.ignored_layers.push_back(layer);
        }
    }
    if (!requested_library.empty()) {
        inventory.requested_library = mapped_library(requested_library);
        inventory.requested_failure = load_failure(requested_library);
    }
    return inventory;
}

cl::Device find_device(const Device& listed) {
    const std::vector<cl::Platform> platforms = list_platforms();
    const auto p = static_cast<std::size_t>(listed.platform_index);
    const auto d = static_cast<std::size_t>(listed.device_index);
    // The listing may have come through JSON.
    const auto alike = [](const std::string& now, const std::string& then) {
        return valid_utf8(now) == valid_utf8(then);
    };
    if (p < platforms.size() && alike(library_of(platforms[p]), listed.library)) {
        const std::vector<cl::Device> devices = list_devices(platforms[p]);
        if (d < devices.size() && alike(devices[d].getInfo<CL_DEVICE_NAME>(), listed.name)) {
            return devices[d];
        }
    }
    throw Error("open " + listed.name, "the driver no longer lists it");
}

}  // namespace tickproof
