#pragma once

// Runs the configuration's on_failure command. None of these throws, or does anything when there is no such
// command. What it prints, and its own failure, go to the log.

#include "lab/config.hpp"
#include "lab/nightly/machine_night.hpp"
#include "lab/store_status.hpp"

namespace tickproof {

// Unless the night passed. `began` is when.
void alert_on_night(const FailureCommand& command, const nightly::NightContext& context,
                    const std::string& host, const nightly::MachineNight& night, std::time_t began);

// For a night that a mistake or a broken machine kept from having a verdict.
void alert_on_refusal(const FailureCommand& command, const std::string& store, const Error& error,
                      const Log& log);

// A night that hung or was killed could not run the command, so the machine's next night does as it begins.
void alert_on_unfinished_night(const Config& config, const nightly::NightContext& context,
                               const std::string& host);

// After `fleet run`: once, for all the machines from which no night arrived.
void alert_on_silent_machines(const Config& config, const FleetExpectation& expectation, const Log& log);

}  // namespace tickproof
