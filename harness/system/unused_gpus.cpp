#include "system/unused_gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "system/gpus.hpp"
#include "system/installed_drivers.hpp"
#include "system/shell.hpp"

namespace tickproof {
namespace {

struct VendorDriver {
    GpuVendor vendor;
    std::string_view name;
    std::string_view long_name;  // the other way in which drivers spell it
    std::string_view library;
    std::string_view icd_file;
    std::string_view package;
    std::string_view device_files;
};

constexpr std::array<VendorDriver, 3> vendor_drivers{{
    {GpuVendor::nvidia, "NVIDIA", "NVIDIA Corporation", "libnvidia-opencl.so.1", "nvidia.icd",
     "nvidia-opencl-icd", "/dev/nvidia*"},
    {GpuVendor::amd, "AMD", "Advanced Micro Devices", "libamdocl64.so", "amdocl64.icd", "mesa-opencl-icd",
     "/dev/kfd /dev/dri/render*"},
    {GpuVendor::intel, "Intel", "Intel(R) Corporation", "libigdrcl.so", "intel.icd", "intel-opencl-icd",
     "/dev/dri/render*"},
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

std::optional<IcdFile> registration_of(const VendorDriver& driver, const std::filesystem::path& root) {
    // Files name the library with any of its version suffixes.
    const std::string_view stem = driver.library.substr(0, driver.library.find('.'));
    for (const IcdFile& file : read_icd_files(system_icd_folder, root)) {
        if (file.library && file.library->filename().string().starts_with(stem)) {
            return file;
        }
    }
    return std::nullopt;
}

std::string advise_registering(const VendorDriver& driver, const std::filesystem::path& library) {
    return fmt::format("Register it with `{0} {1} && echo {2} | {3} {1}/{4}`, or pass `--icd {2}` each time.",
                       as_root("mkdir -p"), system_icd_folder, shell_word(library.string()), as_root("tee"),
                       driver.icd_file);
}

UnusedGpu explain_unused(const std::string& gpus, const VendorDriver& driver, bool driver_works,
                         const std::filesystem::path& root) {
    const std::string symptom = fmt::format("OpenCL does not list {}", gpus);
    if (driver_works) {
        return {fmt::format("{}, though it lists another by the same maker.", symptom),
                "The driver may not support that model, or a scheduler may hide it: see "
                "`env | grep VISIBLE_DEVICES`."};
    }
    if (const auto registered = registration_of(driver, root)) {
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
    return {
        fmt::format("{}, and {}'s OpenCL driver, {}, was not found.", symptom, driver.name, driver.library),
        fmt::format("Install a driver; on Debian, `{} {}`.", as_root("apt-get install"), driver.package)};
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
            unused.push_back(explain_unused(name_gpus(left, driver), driver, driver_works, root));
        }
    }
    return unused;
}

}  // namespace tickproof
