#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "counters/counters.hpp"
#include "model/error.hpp"
#include "model/run.hpp"
#include "system/child_process.hpp"

namespace tickproof {

struct CommandRuns {
    Run run;
    std::optional<Error> failure;  // of the command, which ended the run early
};

using CounterOpener =
    std::function<std::unique_ptr<Instrument>(const Events&, const CounterTarget&, const CounterHost&)>;

// Runs the jobs that plan_commands() made, and stores each trial as it ends. An interrupt ends the run, and
// every process that it started.
CommandRuns measure_commands(Manifest manifest, const std::vector<Spawn>& sides,
                             const std::filesystem::path& folder, const CounterOpener& open = open_counters);

}  // namespace tickproof
