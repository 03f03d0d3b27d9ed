#include "system/unused_gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "system/installed_drivers.hpp"
#include "system/shell.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

enum class GpuVendor { nvidia, amd, intel };

// A GPU as the kernel shows it, whether or not OpenCL does.
struct Gpu {
    GpuVendor vendor = GpuVendor::nvidia;
    std::string pci_address;  // empty in a sandbox that shows only the device file
    std::string model;        // empty unless the kernel driver names it
    bool mig = false;         // it is split into instances
};

// Leaves out management and virtual display adapters, and cards that belong to a guest or to another
// container.
std::vector<Gpu> find_gpus(const std::filesystem::path& root = "/");

constexpr std::int64_t pci_vendor_nvidia = 0x10de;
constexpr std::int64_t pci_vendor_amd = 0x1002;
constexpr std::int64_t pci_vendor_intel = 0x8086;
constexpr std::int64_t pci_class_display = 0x03;
constexpr std::int64_t pci_class_accelerator = 0x12;  // AMD Instinct
// The consoles of older servers, which carry AMD's vendor id.
constexpr std::int64_t pci_device_es1000 = 0x515e;
constexpr std::int64_t pci_device_rage_xl = 0x4752;

std::optional<GpuVendor> gpu_vendor(const std::filesystem::path& pci_device) {
    const std::int64_t base_class = sysfs::number(pci_device / "class").value_or(0) >> 16;
    const auto vendor = sysfs::number(pci_device / "vendor");
    const auto model = sysfs::number(pci_device / "device");
    const bool display = base_class == pci_class_display;
    if (vendor == pci_vendor_amd && (display || base_class == pci_class_accelerator) &&
        model != pci_device_es1000 && model != pci_device_rage_xl) {
        return GpuVendor::amd;
    }
    if (vendor == pci_vendor_nvidia && display) {
        return GpuVendor::nvidia;
    }
    if (vendor == pci_vendor_intel && display) {
        return GpuVendor::intel;
    }
    return std::nullopt;
}

bool passed_to_guest(const std::filesystem::path& pci_device) {
    std::error_code unbound;
    return std::filesystem::read_symlink(pci_device / "driver", unbound).filename() == "vfio-pci";
}

// Of /dev/nvidia0 and so on.
std::vector<std::string> nvidia_minor_numbers(const std::filesystem::path& root) {
    constexpr std::string_view prefix = "nvidia";
    std::vector<std::string> minors;
    for (const auto& file : sysfs::entries(root / "dev")) {
        const std::string name = file.filename();
        if (name.starts_with(prefix) && name.size() > prefix.size() &&
            name.find_first_not_of("0123456789", prefix.size()) == std::string::npos) {
            minors.push_back(name.substr(prefix.size()));
        }
    }
    return minors;
}

// A container sees every card of its host on the bus, but has device files only for its own.
std::vector<Gpu> nvidia_driver_gpus(const std::filesystem::path& root,
                                    const std::vector<std::string>& minors) {
    std::vector<Gpu> gpus;
    for (const auto& card : sysfs::entries(root / "proc/driver/nvidia/gpus")) {
        const auto minor = sysfs::field(card / "information", "Device Minor");
        if (!minor || minors.empty() || std::find(minors.begin(), minors.end(), *minor) != minors.end()) {
            gpus.push_back({.vendor = GpuVendor::nvidia,
                            .pci_address = card.filename(),
                            .model = sysfs::field(card / "information", "Model").value_or(""),
                            .mig = minor && !sysfs::entries(root / "proc/driver/nvidia/capabilities" /
                                                            ("gpu" + *minor) / "mig")
                                                 .empty()});
        }
    }
    if (gpus.empty()) {
        gpus.resize(minors.size(), {.vendor = GpuVendor::nvidia});
    }
    return gpus;
}

std::vector<Gpu> find_gpus(const std::filesystem::path& root) {
    std::vector<Gpu> gpus = nvidia_driver_gpus(root, nvidia_minor_numbers(root));
    const bool nvidia_listed = !gpus.empty();
    for (const auto& device : sysfs::entries(root / "sys/bus/pci/devices")) {
        const auto vendor = gpu_vendor(device);
        if (vendor && !passed_to_guest(device) && !(vendor == GpuVendor::nvidia && nvidia_listed)) {
            gpus.push_back({.vendor = *vendor, .pci_address = device.filename()});
        }
    }
    return gpus;
}

struct VendorDriver {
    GpuVendor vendor;
    std::string_view name;
    std::string_view long_name;  // the other way in which drivers spell it
    std::string_view library;
    std::string_view icd_file;
    std::string_view package;
    std::string_view device_files;
    std::string_view mesa_driver;  // its name in RUSTICL_ENABLE
};

constexpr std::array<VendorDriver, 3> vendor_drivers{{
    {GpuVendor::nvidia, "NVIDIA", "NVIDIA Corporation", "libnvidia-opencl.so.1", "nvidia.icd",
     "nvidia-opencl-icd", "/dev/nvidia*", ""},
    {GpuVendor::amd, "AMD", "Advanced Micro Devices", "libamdocl64.so", "amdocl64.icd", "mesa-opencl-icd",
     "/dev/kfd /dev/dri/render*", "radeonsi"},
    {GpuVendor::intel, "Intel", "Intel(R) Corporation", "libigdrcl.so", "intel.icd", "intel-opencl-icd",
     "/dev/dri/render*", "iris"},
}};

bool made_by(const Device& device, const VendorDriver& driver) {
    return device.kind != DeviceKind::cpu &&
           (device.vendor.starts_with(driver.name) || device.vendor.starts_with(driver.long_name));
}

std::vector<Gpu> unmatched_gpus(const std::vector<Gpu>& gpus, const std::vector<Device>& devices,
                                const VendorDriver& driver) {
    std::vector<Gpu> left;
    std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(left),
                 [&](const Gpu& gpu) { return gpu.vendor == driver.vendor; });
    for (const Device& device : devices) {
        const auto at_address = [&](const Gpu& gpu) {
            return !gpu.pci_address.empty() && gpu.pci_address == device.pci_address;
        };
        if (std::any_of(gpus.begin(), gpus.end(), at_address)) {
            std::erase_if(left, at_address);
        } else if (made_by(device, driver)) {
            return {};  // it could be any of them
        }
    }
    return left;
}

std::string name_gpus(const std::vector<Gpu>& gpus, const VendorDriver& driver) {
    if (gpus.size() > 1) {
        return fmt::format("{} {} GPUs", gpus.size(), driver.name);
    }
    const Gpu& gpu = gpus.front();
    return fmt::format("the {}{}", gpu.model.empty() ? fmt::format("{} GPU", driver.name) : gpu.model,
                       gpu.pci_address.empty() ? "" : " at " + gpu.pci_address);
}

std::optional<IcdFile> registration_of(std::string_view library, const std::filesystem::path& root) {
    // Files name the library with any of its version suffixes.
    const std::string_view stem = library.substr(0, library.find('.'));
    for (const IcdFile& file : read_icd_files(system_icd_folder, root)) {
        if (file.library && file.library->filename().string().starts_with(stem)) {
            return file;
        }
    }
    return std::nullopt;
}

std::string advise_registering(const VendorDriver& driver, const std::filesystem::path& library) {
    return fmt::format(
        "Register it with `{0} {1} && echo {2} | {3} {1}/{4}`, or pass `--driver {2}` each time.",
        as_root("mkdir -p"), system_icd_folder, shell_word(library.string()), as_root("tee"),
        driver.icd_file);
}

UnusedGpu explain_under_rusticl(const std::string& symptom, const VendorDriver& driver) {
    const char* enabled = std::getenv("RUSTICL_ENABLE");
    if (enabled == nullptr || std::string_view(enabled).find(driver.mesa_driver) == std::string_view::npos) {
        return {fmt::format("{}: Mesa's rusticl is installed, but not enabled for it.", symptom),
                fmt::format("Run `export RUSTICL_ENABLE={}`.", driver.mesa_driver)};
    }
    return {
        fmt::format("{}, though Mesa's rusticl is enabled for it.", symptom),
        "See that the device files are open to you with `ls -l /dev/dri/render*`. This Mesa may also be too "
        "old for the card."};
}

std::string advise_installing(const VendorDriver& driver) {
    return fmt::format("Install a driver; on Debian, `{} {}`{}.", as_root("apt-get install"), driver.package,
                       driver.package.starts_with("mesa")
                           ? fmt::format(", and then `export RUSTICL_ENABLE={}`", driver.mesa_driver)
                           : "");
}

UnusedGpu explain_unused(const std::vector<Gpu>& gpus, const VendorDriver& driver, bool driver_works,
                         const std::filesystem::path& root) {
    const std::string symptom = fmt::format("OpenCL does not list {}", name_gpus(gpus, driver));
    if ((driver_works || registration_of(driver.library, root)) && std::ranges::all_of(gpus, &Gpu::mig)) {
        return {fmt::format("{}, in MIG mode.", symptom),
                "A process sees at most one MIG instance. Choose one from `nvidia-smi -L` with "
                "CUDA_VISIBLE_DEVICES=MIG-UUID, and if OpenCL still lacks it, use `--api cuda`."};
    }
    if (driver_works) {
        return {fmt::format("{}, though it lists another by the same maker.", symptom),
                "The driver may not support that model, or a scheduler may hide it: see "
                "`env | grep VISIBLE_DEVICES`."};
    }
    if (const auto registered = registration_of(driver.library, root)) {
        return {fmt::format("{}, though {} registers the driver.", symptom, registered->path.string()),
                fmt::format("See that the device files exist and are open to you with `ls -l {}`, and that "
                            "no other driver is selected with `env | grep OCL_ICD`.",
                            driver.device_files)};
    }
    if (const auto library = find_installed_library(std::string(driver.library), root)) {
        return {fmt::format("{}: the driver is installed as {}, but not registered in {}.", symptom,
                            library->string(), system_icd_folder),
                advise_registering(driver, *library)};
    }
    if (!driver.mesa_driver.empty() && registration_of("libRusticlOpenCL.so.1", root)) {
        return explain_under_rusticl(symptom, driver);
    }
    return {
        fmt::format("{}, and {}'s OpenCL driver, {}, was not found.", symptom, driver.name, driver.library),
        advise_installing(driver)};
}

}  // namespace

std::vector<UnusedGpu> find_unused_gpus(const std::vector<Device>& devices,
                                        const std::filesystem::path& root) {
    const std::vector<Gpu> gpus = find_gpus(root);
    std::vector<UnusedGpu> unused;
    for (const VendorDriver& driver : vendor_drivers) {
        const std::vector<Gpu> left = unmatched_gpus(gpus, devices, driver);
        if (!left.empty()) {
            const bool driver_works = std::any_of(devices.begin(), devices.end(), [&](const Device& device) {
                return made_by(device, driver);
            });
            unused.push_back(explain_unused(left, driver, driver_works, root));
        }
    }
    return unused;
}

}  // namespace tickproof
