#pragma once

#include <filesystem>

#include "runner/prepare_run.hpp"
#include "tools/selftest/attempts.hpp"
#include "tools/selftest/injected_faults.hpp"

namespace tickproof::selftest {

// Chooses the device with the fault layer loaded, beneath any layers of the user's own.
// Throws Error if the layer is absent or the loader ignores it.
PreparedRun prepare(const DeviceOptions& device);

// Runs each plant and its control in a folder of its own within `folder`, naming each on standard error.
// After an interrupt it judges what it has.
Judgement run(const PreparedRun& prepared, std::span<const InjectedFault> injections,
              std::span<const NotInjectable> not_injectable, const std::filesystem::path& folder);

// The result, the findings and the table. An attempt with no tries was never run.
Judgement judge_attempts(std::span<const Attempt> attempts, const std::map<std::string, JudgedRun>& controls,
                         std::span<const NotInjectable> not_injectable);

}  // namespace tickproof::selftest
