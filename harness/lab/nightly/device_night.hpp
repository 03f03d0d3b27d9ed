#pragma once

#include <functional>
#include <string>

#include "compare/evidence/redaction.hpp"
#include "compare/sides.hpp"
#include "lab/nightly/device_selection.hpp"
#include "lab/nightly/machine_under_test.hpp"
#include "lab/store/lab_store.hpp"
#include "model/policy.hpp"
#include "system/files.hpp"

namespace tickproof::nightly {

// What the devices of one night share.
struct NightContext {
    MachineUnderTest& machine;
    const LabStore& store;
    Policy policy;
    Log log;
    Redaction redaction;                 // of each verdict's folder
    std::optional<double> time_limit_s;  // for each device's reruns

    // Called once the night has begun, and after each stored failure, since the night may never end.
    std::function<void()> show_progress = [] {};

    // Takes a line on what is being measured, where `log` takes what went wrong.
    Log announce = [](const std::string& /*line*/) {};

    // What the store holds of the machine, under tonight's APIs.
    std::vector<DeviceState> known_devices(const std::string& host) const {
        std::vector<DeviceState> states = store.states(host);
        std::erase_if(states, [&](const DeviceState& state) { return !machine.runs_api_of(state.device); });
        return states;
    }
};

struct DeviceNight {
    LabDevice lab_device;
    Judgement verdict;
    std::vector<std::string> nights;  // the ids of those stored, the last with this verdict
};

// What is known of the machine before a device is run.
struct Reservations {
    std::vector<std::string> notices;
    Doubts doubts;
};

// Measures, compares, reruns what is suspected, and stores it all. Throws Error when the store takes nothing,
// or when a device with no baseline cannot be run.
DeviceNight run_device(const NightContext& context, const LabDevice& lab_device, Reservations reservations);

DeviceNight record_stopped(const NightContext& context, const LabDevice& lab_device);

// Puts a verdict in the store: first the record, and then what can be made again from it. Whatever cannot be
// written, a failure stays a failure.

// Stores `night.verdict` with the last of the candidate's runs, which `writer` holds, and adds its id to
// `night.nights`. The verdict gains its evidence, and a notice of whatever is missing.
void store_night(const NightContext& context, NightWriter& writer, const ComparedRuns& runs,
                 const std::string& baseline_id, DeviceNight& night);

// Stores that the device was not measured.
DeviceNight record_unmeasured(const NightContext& context, const LabDevice& lab_device, NightKind kind,
                              Judgement verdict);

}  // namespace tickproof::nightly
