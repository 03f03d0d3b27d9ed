#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "system/child_process.hpp"
#include "system/files.hpp"

namespace tickproof {

// Which drivers the workers load: all that are registered, or only the one named with --icd.
class Drivers {
public:
    // `icd` is an .icd file, a library's path or name, or empty. `variables` join the environment.
    // Throws Error.
    explicit Drivers(const std::string& icd, Environment variables = {});

    const Environment& environment() const { return environment_; }
    const std::string& requested_library() const { return requested_library_; }

private:
    std::string requested_library_;
    std::optional<ScratchFolder> vendors_;
    std::optional<ScratchFolder> cache_;
    Environment environment_;
};

// Waking a cold GPU can take many seconds.
constexpr double survey_deadline_s = 30;

// Asks a worker what the loader offers. Throws Error if the drivers crash or hang on loading.
Inventory survey(const Drivers& drivers);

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
