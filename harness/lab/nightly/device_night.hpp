#pragma once

#include <functional>
#include <string>

#include "lab/nightly/rig.hpp"
#include "lab/nightly/roster.hpp"
#include "lab/redaction.hpp"
#include "model/policy.hpp"
#include "store/lab/lab_store.hpp"
#include "system/derived_files.hpp"

namespace tickproof::nightly {

// What the devices of one night share.
struct Setting {
    Rig& rig;
    const LabStore& store;
    Policy policy;
    Log log;
    Redaction redaction;                 // of each verdict's folder
    std::optional<double> time_limit_s;  // for each device's reruns

    // Called once the night has begun, and after each stored failure, since the night may never end.
    std::function<void()> show_progress = [] {};
};

struct DeviceNight {
    Seat seat;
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
DeviceNight run_device(const Setting& setting, const Seat& seat, Reservations reservations);

DeviceNight record_stopped(const Setting& setting, const Seat& seat);

}  // namespace tickproof::nightly
