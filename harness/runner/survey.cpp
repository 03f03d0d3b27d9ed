#include "runner/survey.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "model/error.hpp"
#include "runner/worker_process.hpp"
#include "runs/records.hpp"
#include "system/resource_limits.hpp"

namespace tickproof {
namespace {

constexpr const char* ask_the_doctor = "`tickproof doctor` shows what is installed and what to do.";
constexpr const char* use_ocl_icd =
    "The CUDA toolkit's loader ignores this; put the folder of the system's libOpenCL.so.1 first on "
    "LD_LIBRARY_PATH.";

bool has_writable_cache() {
    const auto variable = [](const char* name) -> std::filesystem::path {
        const char* value = std::getenv(name);
        return value == nullptr ? "" : value;
    };
    const std::filesystem::path named = variable("XDG_CACHE_HOME");
    std::filesystem::path folder = named.empty() ? variable("HOME") / ".cache" : named;
    // A driver makes the folders that are missing.
    while (access(folder.c_str(), F_OK) != 0 && folder.has_relative_path()) {
        folder = folder.parent_path();
    }
    return access(folder.c_str(), W_OK) == 0;
}

std::string library_named_in(const std::string& icd_file) {
    constexpr std::uintmax_t limit_bytes = 64 << 10;
    std::string text = read_file(icd_file, limit_bytes);
    boost::erase_first(text, "\xEF\xBB\xBF");
    boost::trim(text);
    text = boost::trim_copy(text.substr(0, text.find_first_of("\r\n")));
    if (text.empty() || text.find('\0') != std::string::npos) {
        throw Error("use " + icd_file, "it names no library",
                    "An .icd file is one line of plain text: a library's name or path.");
    }
    return text;
}

std::string library_for(const std::string& icd) {
    if (boost::iends_with(icd, ".icd")) {
        return library_named_in(icd);
    }
    // A bare name that is no file here is for the dynamic linker to find.
    std::error_code ignored;
    return std::filesystem::exists(icd, ignored) ? std::filesystem::absolute(icd).string() : icd;
}

// Leaves only the devices that the requested library serves, which proves that it took effect.
std::vector<Device> devices_of_request(const Inventory& inventory, const std::string& requested) {
    const std::string operation = "use the driver " + requested;
    if (inventory.requested_library.empty() && !inventory.requested_failure.empty()) {
        throw Error(operation, inventory.requested_failure,
                    "Name an OpenCL driver's library or its .icd file.");
    }
    if (inventory.requested_library.empty()) {
        throw Error(operation, fmt::format("the loader {} ignored it", inventory.loader),
                    fmt::format("Check that it is an OpenCL driver. {}", use_ocl_icd));
    }
    std::vector<Device> served;
    std::ranges::copy_if(inventory.devices, std::back_inserter(served),
                         [&](const Device& device) { return device.library == inventory.requested_library; });
    if (served.empty()) {
        throw Error(operation, "it is loaded, but offers no OpenCL device", ask_the_doctor);
    }
    return served;
}

}  // namespace

Drivers::Drivers(const std::string& icd, Environment variables) : environment_(std::move(variables)) {
    // PoCL offers no device when it has nowhere to keep built kernels, as under a system account.
    if (!environment_.contains("XDG_CACHE_HOME") && !has_writable_cache()) {
        environment_["XDG_CACHE_HOME"] = cache_.emplace().path();
    }
    if (icd.empty()) {
        return;
    }
    requested_library_ = library_for(icd);
    // A folder with one .icd file is the form that every loader understands.
    replace_file(vendors_.emplace().path() / "requested.icd", requested_library_ + "\n");
    environment_["OCL_ICD_VENDORS"] = vendors_->path().string() + "/";
}

Inventory survey(const Drivers& drivers) {
    const Reply reply = WorkerProcess(drivers.environment())
                            .ask({.requested_library = drivers.requested_library()}, survey_deadline_s);
    if (reply.kind == Reply::Kind::answered) {
        auto inventory = from_line<Inventory>(reply.answer.json);
        inventory.output = reply.output;
        return inventory;
    }
    const std::string cause = reply.kind == Reply::Kind::died
                                  ? "the worker " + reply.ending.describe()
                                  : fmt::format("no answer came in {} s", survey_deadline_s);
    const std::string limits =
        limits_in_reach(resource_limits(), {.tasks = tasks_of_user(), .signal = reply.ending.signal});
    throw Error(
        "list the OpenCL devices", boost::trim_copy(cause + "\n" + reply.output),
        limits.empty()
            ? "One of the registered drivers is broken; name a sound one with --icd."
            : fmt::format("Raise or lift your own limit ({}), which a driver may need more of.", limits));
}

bool device_matches(const Device& device, const std::string& wanted) {
    if (const std::optional<DeviceKind> kind = named<DeviceKind>(boost::to_lower_copy(wanted))) {
        return device.kind == *kind;
    }
    if (wanted == fmt::format("{}:{}", device.platform_index, device.device_index)) {
        return true;
    }
    const bool identifier = wanted.size() >= std::string_view("3b:00.0").size();
    const std::string library = std::filesystem::path(device.library).filename();
    return std::ranges::any_of(
        std::array{device.name, device.platform, device.vendor, library, identifier ? device.pci_address : "",
                   identifier ? device.uuid : ""},
        [&](const std::string& text) { return boost::icontains(text, wanted); });
}

std::vector<Device> offered_devices(const Inventory& inventory, const Drivers& drivers) {
    const std::string& requested = drivers.requested_library();
    return requested.empty() ? inventory.devices : devices_of_request(inventory, requested);
}

Device choose_device(const Inventory& inventory, const Drivers& drivers, const std::string& wanted) {
    std::vector<Device> devices = offered_devices(inventory, drivers);
    if (devices.empty()) {
        throw Error("find a device",
                    inventory.empty_platforms.empty() ? "there is no OpenCL platform"
                                                      : "no OpenCL platform has a device",
                    fmt::format("Install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU. {}",
                                ask_the_doctor));
    }
    if (!inventory.ignored_layers.empty()) {
        throw Error(
            "use the layer " + inventory.ignored_layers.front(),
            boost::trim_copy(fmt::format("the loader {} ignored it\n{}", inventory.loader, inventory.output)),
            fmt::format("Check the path in OPENCL_LAYERS, and the layer's settings. {}", use_ocl_icd));
    }
    std::ranges::stable_partition(devices,
                                  [](const Device& device) { return device.kind == DeviceKind::gpu; });
    std::vector<std::string> names;
    for (const Device& device : devices) {
        if (wanted.empty() || device_matches(device, wanted)) {
            return device;
        }
        names.push_back(fmt::format("{}:{} \"{}\" ({})", device.platform_index, device.device_index,
                                    device.name, device.platform));
    }
    throw Error(fmt::format("find the device \"{}\"", wanted), "no device matches",
                fmt::format("Give a part of one of these: {}.", fmt::join(names, ", ")));
}

Device choose_twin(const Inventory& inventory, const Drivers& drivers, const Device& twin) {
    const Device first = choose_device(inventory, drivers, "");
    std::vector<Device> twins;
    std::ranges::copy_if(inventory.devices, std::back_inserter(twins), [&](const Device& device) {
        return device.library == first.library && same_hardware(device, twin);
    });
    if (twins.empty()) {
        throw Error(fmt::format("use the driver {} on {}", drivers.requested_library(), twin.name),
                    fmt::format("it does not offer that hardware, but offers {}", first.name),
                    "Choose a device that both drivers serve with --device.");
    }
    // Like devices with no address can be told apart only by their place in the list.
    const auto in_place = std::ranges::find(twins, twin.device_index, &Device::device_index);
    return in_place == twins.end() ? twins.front() : *in_place;
}

}  // namespace tickproof
