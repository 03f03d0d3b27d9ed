#include "runner/survey.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "model/error.hpp"
#include "runner/worker_process.hpp"
#include "runs/records.hpp"
#include "system/installed_drivers.hpp"
#include "system/resource_limits.hpp"

namespace tickproof {
namespace {

constexpr const char* ask_the_doctor = "`tickproof doctor` shows what is installed and what to do.";
constexpr const char* use_ocl_icd =
    "The CUDA toolkit's loader ignores this; put the folder of the system's libOpenCL.so.1 first on "
    "LD_LIBRARY_PATH.";

std::string advise_without_devices(const Inventory& inventory) {
    for (const std::string& platform : inventory.empty_platforms) {
        if (const std::optional<std::string> advice = advise_enabling(platform)) {
            return *advice;
        }
    }
    return "Install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU.";
}

// Leaves only the devices that the requested library serves, which proves that it took effect.
std::vector<Device> devices_of_request(const Inventory& inventory, const std::string& requested) {
    const std::string operation = "use the driver " + requested;
    if (inventory.requested_library.empty() && !inventory.requested_failure.empty()) {
        throw Error(operation, inventory.requested_failure,
                    "Name a driver's library, its .icd file or its folder.");
    }
    if (!inventory.failure.empty()) {
        throw Error(operation, inventory.failure, inventory.remedy);
    }
    if (inventory.requested_library.empty()) {
        throw Error(operation, fmt::format("the loader {} ignored it", inventory.loader),
                    fmt::format("Check that it is an OpenCL driver. {}", use_ocl_icd));
    }
    std::vector<Device> served;
    std::ranges::copy_if(inventory.devices, std::back_inserter(served),
                         [&](const Device& device) { return device.library == inventory.requested_library; });
    if (served.empty()) {
        throw Error(operation, "it is loaded, but serves no device", ask_the_doctor);
    }
    return served;
}

}  // namespace

Inventory survey(const Drivers& drivers) {
    const Reply reply =
        WorkerProcess(drivers.environment())
            .ask({.requested_library = drivers.requested_library(), .api = drivers.api()}, survey_deadline_s);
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
        fmt::format("list the {} devices", api_title(drivers.api().empty() ? opencl_api : drivers.api())),
        boost::trim_copy(cause + "\n" + reply.output),
        limits.empty()
            ? "A driver is broken; name a sound one with --driver."
            : fmt::format("Raise or lift your own limit ({}), which a driver may need more of.", limits));
}

bool device_matches(const Device& device, const std::string& wanted) {
    if (const std::optional<DeviceKind> kind = named<DeviceKind>(boost::to_lower_copy(wanted))) {
        return device.kind == *kind;
    }
    if (boost::iequals(wanted, place_of(device))) {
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
    if (devices.empty() && drivers.api() == cuda_api) {
        throw Error("find a CUDA device",
                    inventory.failure.empty() ? "the driver lists none" : inventory.failure,
                    inventory.remedy.empty() ? ask_the_doctor : inventory.remedy);
    }
    if (devices.empty()) {
        throw Error("find a device",
                    inventory.empty_platforms.empty() ? "there is no OpenCL platform"
                                                      : "no OpenCL platform has a device",
                    fmt::format("{} {}", advise_without_devices(inventory), ask_the_doctor));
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
        names.push_back(fmt::format("{} \"{}\" ({})", place_of(device), device.name, device.platform));
    }
    throw Error(fmt::format("find the device \"{}\"", wanted), "no device matches",
                fmt::format("Give a part of one of these: {}.", fmt::join(names, ", ")));
}

Offer survey_offer(const DeviceOptions& options, const Environment& variables) {
    const auto offer_of = [&](const std::string& api) {
        auto drivers = std::make_unique<const Drivers>(options.driver, variables, api);
        Inventory inventory = survey(*drivers);
        return Offer{std::move(drivers), std::move(inventory)};
    };
    const auto has_the_device = [&](const Offer& offer) {
        return std::ranges::any_of(offer.inventory.devices, [&](const Device& device) {
            return device_matches(device, options.device.empty() ? "gpu" : options.device);
        });
    };
    Offer first = offer_of(options.api);
    if (!options.api.empty() || !options.driver.empty() || has_the_device(first)) {
        return first;
    }
    try {
        Offer cuda = offer_of(cuda_api);
        return std::move(has_the_device(cuda) ? cuda : first);
    } catch (const Error&) {
        return first;  // a broken CUDA driver must not hide the CPU, and `doctor` explains it
    }
}

std::optional<CardState> survey_card(const Environment& environment, const Device& device) {
    if (device.kind != DeviceKind::gpu) {
        return std::nullopt;
    }
    const Reply reply =
        WorkerProcess(environment).ask({.device = device, .card_state = true}, survey_deadline_s);
    return reply.kind == Reply::Kind::answered ? from_line<std::optional<CardState>>(reply.answer.json)
                                               : std::nullopt;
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
