#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "runner/drivers.hpp"

namespace tickproof {

struct DeviceOptions {
    std::string device;
    std::string driver;
    std::string api;  // empty leaves the choice to tickproof
};

// Waking a cold GPU can take many seconds.
constexpr double survey_deadline_s = 30;

// Asks a worker what the loader offers. Throws Error if the drivers crash or hang on loading.
Inventory survey(const Drivers& drivers);

struct Offer {
    std::unique_ptr<const Drivers> drivers;
    Inventory inventory;
};

// That of the API which the options name. If they name neither an API nor a driver, it is OpenCL's, unless
// only CUDA has the device that they ask for, or a GPU. Throws Error.
Offer survey_offer(const DeviceOptions& options, const Environment& variables = {});

// Asks a worker, since NVML can hang on a sick card. Empty when there is no answer.
std::optional<CardState> survey_card(const Environment& environment, const Device& device);

// Whether the text of --device names it.
bool device_matches(const Device& device, const std::string& wanted);

// All devices, or those of the requested driver. Throws Error when that driver serves none.
std::vector<Device> offered_devices(const Inventory& inventory, const Drivers& drivers);

// The device to measure: the first that matches `wanted`, or the first GPU, or else the first of all.
// Throws Error when there is none, or when the loader ignored the requested driver or a layer.
Device choose_device(const Inventory& inventory, const Drivers& drivers, const std::string& wanted);

// The device of these drivers that is the same hardware as `twin`. Throws Error as choose_device() does.
Device choose_twin(const Inventory& inventory, const Drivers& drivers, const Device& twin);

}  // namespace tickproof
