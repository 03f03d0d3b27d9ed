#pragma once

// Puts a verdict in the store: first the record, and then what can be made again from it. Whatever cannot be
// written, a failure stays a failure.

#include "lab/nightly/device_night.hpp"
#include "lab/sides.hpp"

namespace tickproof::nightly {

// Stores `night.verdict` with the last of the candidate's runs, which `writer` holds, and adds its id to
// `night.nights`. The verdict gains its evidence, and a notice of whatever is missing.
void store_night(const Setting& setting, NightWriter& writer, const ComparedRuns& runs,
                 const std::string& baseline_id, DeviceNight& night);

// Stores that the device was not measured.
DeviceNight record_unmeasured(const Setting& setting, const Seat& seat, NightKind kind, Judgement verdict);

}  // namespace tickproof::nightly
