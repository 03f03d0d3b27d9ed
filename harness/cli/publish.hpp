#pragma once

#include <filesystem>

#include "cli/commands.hpp"
#include "model/finding.hpp"

namespace tickproof {

// Writes the findings and the report into the folder, prints the outcome, and returns the exit code.
int publish(const Judgement& judgement, const std::filesystem::path& folder, const OutputOptions& options);

}  // namespace tickproof
