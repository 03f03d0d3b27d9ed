#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "model/judged_run.hpp"
#include "model/names.hpp"

namespace tickproof {

// What a history is kept under. Neither part changes with the driver.
struct DeviceKey {
    std::string host;    // as the machine names itself, so any text
    std::string device;  // "cpu", "uuid-0a361efc-..." or "pci-0000-3b-00.0"; under CUDA, after this prefix
    static constexpr std::string_view cuda_prefix = "cuda-";

    auto operator<=>(const DeviceKey&) const = default;

    std::string name() const { return host + "/" + device; }
    // The same for a card under every API.
    DeviceKey hardware() const {
        return {host, device.substr(device.starts_with(cuda_prefix) ? cuda_prefix.size() : 0)};
    }
};

enum class NightKind {
    measured,
    imported,      // a run from outside the store, brought in to be a baseline; it has no verdict of its own
    absent,        // an expected device was not there
    could_not_run  // it was there, or nobody could tell, and nothing was measured
};
constexpr std::array<std::string_view, 4> spellings(NightKind /*tag*/) {
    return {"measured", "imported", "absent", "could_not_run"};
}

// What is kept for ever of one run of one device.
struct Night {
    std::string id;    // its folder's name; a device's ids sort in the order in which its nights began
    std::string when;  // UTC, spelt as Manifest::started is
    NightKind kind = NightKind::measured;
    std::string confirms;  // for a confirming rerun, the id of the night that raised the suspicion
    std::string baseline;  // the id of the baseline that it was compared with, if any
    bool pruned = false;   // its raw readings are gone, and its reports only say so

    // Once stored it has every metric and finding, so it can be compared, but no jobs, topology, facts or
    // figures, and only faults and key findings keep their sentences. Its source is the run's folder. Without
    // a run, the manifest holds what is known of the machine and the device.
    JudgedRun summary;

    // Once stored it has every change, but no facts or figures.
    Judgement verdict;

    bool has_run() const { return kind == NightKind::measured || kind == NightKind::imported; }
    bool whole() const { return has_run() && summary.manifest.complete && summary.judgement.complete; }
};

using Nights = std::vector<Night>;  // oldest first

struct AcceptedFault {
    std::string id;
    Fault fault{};
    std::string summary;
};

struct AcceptedSlowdown {
    std::string id;
    std::string summary;
};

// One approval. A device's newest is in force.
struct Baseline {
    std::string id;
    std::string when;
    std::string approver;             // USER@HOST
    std::vector<std::string> nights;  // their ids, oldest first; none when it retires the device
    std::vector<AcceptedFault> faults;
    std::string latest_night;                 // the id of the device's newest night at the time
    std::vector<AcceptedSlowdown> slowdowns;  // against the baseline before
    std::vector<std::string> forced;          // the objections that --force overrode

    bool retires() const { return nights.empty(); }
};

// How a device stands now.
struct DeviceState {
    DeviceKey key;
    Device device;                      // as last seen
    std::optional<Night> latest;        // never an imported one
    std::optional<Baseline> baseline;   // never one that retires
    bool retired = false;               // removed on purpose, and not measured since
    std::vector<std::string> problems;  // sentences on damaged records that may be newer than these
    bool approval_damaged = false;      // so its baseline is unknown
    bool unfinished = false;            // a night has begun since `latest`, and has not ended

    // Whether a night fails when the device is absent.
    bool expected() const { return baseline || approval_damaged; }
};

}  // namespace tickproof
