#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run.hpp"
#include "system/child_process.hpp"

namespace tickproof {

struct CommandRequest {
    std::vector<std::string> command;
    std::optional<std::string> versus;  // a shell line
    std::vector<std::string> events;    // named by the user
    int runs = 0;
    int warmups = 0;
    std::optional<std::string> prepare;  // a shell line
};

// Adds the commands, the jobs and any notices to the manifest, and returns how to start each command.
// Throws Error for a request that cannot be run.
std::vector<Spawn> plan_commands(const CommandRequest& request, Manifest& manifest);

}  // namespace tickproof
