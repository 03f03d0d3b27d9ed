#pragma once

#include "lab/nightly/device_night.hpp"

namespace tickproof::nightly {

struct MachineNight {
    std::vector<DeviceNight> devices;
    Judgement verdict;             // the worst of theirs
    std::optional<Error> refusal;  // why no device has a verdict of its own; the verdict then says the same
};

MachineNight refused_night(const std::string& host, const Error& error);

// Runs this machine's devices one after another. `wanted` is the text of --device.
MachineNight run_machine(const NightContext& context, const std::string& host, const std::string& wanted);

}  // namespace tickproof::nightly
