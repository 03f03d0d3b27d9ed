#pragma once

#include <array>
#include <filesystem>
#include <functional>

#include "model/run.hpp"
#include "runner/prepare_run.hpp"
#include "runner/progress.hpp"
#include "system/child_process.hpp"

namespace tickproof {

// Cuts down or alters the jobs that the suites have planned for a round.
using JobFilter = std::function<void(std::vector<Job>&)>;

// Plans and runs every round of the manifest's suites, storing each trial in the folder as it ends.
// Jobs that the manifest already holds join the main round.
// After an interrupt it returns what it has, marked incomplete.
Run measure(Manifest manifest, const Environment& environment, const std::filesystem::path& folder,
            Display display = Display::progress, const JobFilter& trim = {});

// The same for a run just as it was prepared. Nothing is timed until `before_timing` has returned.
Run measure(const PreparedRun& prepared, const std::filesystem::path& folder,
            const std::function<void()>& before_timing = {});

// The same with the sizes and the tuning of an earlier run, so that the two can be compared closely.
Run measure_like(const Run& model, const PreparedRun& prepared, const std::filesystem::path& folder);

// The same for a baseline and a candidate with one plan. Each worker of one side runs just before or just
// after its twin of the other, by the toss of a seeded coin, and never at the same time.
std::array<Run, 2> measure_interleaved(const std::array<PreparedRun, 2>& sides,
                                       const std::array<std::filesystem::path, 2>& folders);

// Whether measure_interleaved() made these two together.
bool were_interleaved(const Manifest& one, const Manifest& other);

}  // namespace tickproof
