#pragma once

#include <filesystem>

#include "model/run.hpp"
#include "runner/progress.hpp"
#include "system/child_process.hpp"

namespace tickproof {

// Plans and runs every round of the manifest's suites, storing each trial in the folder as it ends.
// Jobs that the manifest already holds join the main round.
// After an interrupt it returns what it has, marked incomplete.
Run measure(Manifest manifest, const Environment& environment, const std::filesystem::path& folder,
            Display display = Display::progress);

}  // namespace tickproof
