#pragma once

#include <filesystem>

#include "lab/sides.hpp"

namespace tickproof {

// Compares the runs, and gives each regressed change a command that reproduces it and readings for the
// vendor. Those are in `folder`/evidence/SUITE: every run of both sides cut down to that suite, and
// values.csv.
Judgement compare_with_evidence(const ComparedRuns& runs, const Policy& policy,
                                const std::filesystem::path& folder);

// The second half of that, for changes that are already judged.
void attach_evidence(Changes& changes, const ComparedRuns& runs, const Policy& policy,
                     const std::filesystem::path& folder);

}  // namespace tickproof
