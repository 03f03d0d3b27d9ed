#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// One recorded fact about a run; empty when the run does not say.
using Trait = std::function<std::string(const JudgedRun&)>;

// The values that one trait takes on each side.
struct Contrast {
    std::string what;
    std::string cause;  // a noun phrase, when a difference here can move a timing
    std::set<std::string> baseline;
    std::set<std::string> candidate;

    bool known() const { return !baseline.empty() && !candidate.empty(); }
    bool differs() const { return known() && baseline != candidate; }
};

using Contrasts = std::vector<Contrast>;

Contrast contrast(std::string what, std::string cause, const Side& baseline, const Side& candidate,
                  const Trait& trait);

// A side's values as one text.
std::string show_values(const std::set<std::string>& values);

// The version of the measured card's firmware, or nothing.
std::string vbios_of(const JudgedRun& run);

inline constexpr const char* gpu_clock_cause = "the GPU's clock";
inline constexpr const char* loaded_library_cause = "a library that the driver loads";
inline constexpr const char* kernel_module_cause = "the GPU's kernel module";

// The host's settings, the state of the card and the plan: all but the driver and the hardware's identity.
Contrasts setting_contrasts(const Side& baseline, const Side& candidate, bool driver_changed);

// Whether all runs, on both sides, came from one machine and one device. What a run does not say is no
// difference.
struct HardwareIdentity {
    bool same_machine = true;
    bool same_device = true;
    Contrasts contrasts;  // of the device
    Finding finding;
};

HardwareIdentity compare_hardware(const Side& baseline, const Side& candidate);

// Whether the library that serves the device changed. Its hash decides, since a version text can stay the
// same over a change, or change with none.
struct DriverIdentity {
    std::optional<bool> changed;  // unknown when a side does not say enough
    Contrasts contrasts;          // of that library, and of all that it loads
    Finding finding;
    std::string notice;  // when an upgrade that the user may believe in did not happen
};

// The start of that library's SHA-256, or nothing.
std::string driver_hash(const JudgedRun& run);

DriverIdentity compare_drivers(const Side& baseline, const Side& candidate);

}  // namespace tickproof
