#pragma once

#include <optional>

#include "verdict/differences.hpp"

namespace tickproof {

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
