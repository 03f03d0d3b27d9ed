#pragma once

#include <functional>
#include <string>

#include "lab/nightly/rig.hpp"
#include "lab/nightly/roster.hpp"
#include "model/policy.hpp"
#include "store/lab/lab_store.hpp"

namespace tickproof::nightly {

// Takes a line for whoever watches: what is being measured, or what could not be written.
using Log = std::function<void(const std::string&)>;

// What the devices of one night share.
struct Setting {
    Rig& rig;
    const LabStore& store;
    Policy policy;
    Log log;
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

// Stores that the device was not measured. The verdict stands even if the store cannot take it.
DeviceNight record_unmeasured(const Setting& setting, const Seat& seat, NightKind kind, Judgement verdict);

DeviceNight record_stopped(const Setting& setting, const Seat& seat);

// For a file that can be made again from what is stored, so that its failure is only logged.
bool try_to_write(const Log& log, const std::function<void()>& write);

}  // namespace tickproof::nightly
