#pragma once

#include <functional>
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

}  // namespace tickproof
