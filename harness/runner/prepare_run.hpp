#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/run.hpp"
#include "runner/survey.hpp"

namespace tickproof {

// Two drivers for one device.
struct DriverPair {
    std::string baseline;
    std::string candidate;
    std::string device;  // as the baseline's driver names it
    std::string api;
};

struct PlanOptions {
    std::string profile = "quick";
    std::vector<std::string> suites;
    std::vector<std::string> events;  // the text of each -e
    std::optional<double> deadline_s;
    std::optional<std::uint64_t> seed;
    std::vector<std::string> workloads;  // files, and folders of them
    std::string versus;
    std::optional<double> precision_percent;
    std::optional<double> precision_time_s;
    std::vector<std::string> skipped_suites;  // left out even if `suites` names them
};

// What measure() needs. Keep it until the run ends, since the environment names folders that it owns.
struct PreparedRun {
    Manifest manifest;
    std::unique_ptr<const Drivers> drivers;
    std::unique_ptr<const ScratchFolder> compiled;  // for the user's kernels
    bool cache_was_empty = false;                   // the driver's, of built kernels

    const Environment& environment() const { return drivers->environment(); }
};

// Throws Error, with the nearest names, for one that is no suite's.
void check_suite_names(const std::vector<std::string>& names);

// Throws Error for options that no device could run.
void check_plan(const PlanOptions& asked);

// The plan without the user's own kernels.
PlanOptions without_workloads(PlanOptions plan);

// The part of the plan that applies under the API; empty if none does.
std::optional<PlanOptions> plan_under(const std::string& api, PlanOptions plan);

// Checks the options, chooses the device and describes the machine, without writing to any run folder.
// Every worker gets `variables` on top of the user's own. From here on an interrupt is caught.
// Throws Error or Interrupted.
PreparedRun prepare_run(const DeviceOptions& device, const PlanOptions& plan,
                        const Environment& variables = {});

// The same for the baseline and then the candidate, on one piece of hardware.
std::array<PreparedRun, 2> prepare_pair(const DriverPair& drivers, const PlanOptions& plan);

}  // namespace tickproof
