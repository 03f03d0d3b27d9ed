#pragma once

#include <filesystem>

#include "cli/commands.hpp"
#include "model/finding.hpp"

namespace tickproof {

// Writes the findings and the report into the folder. Returns the report's path, or else that of the
// findings.
std::filesystem::path write_findings(const Judgement& judgement, const std::filesystem::path& folder,
                                     const OutputOptions& options);

// Tells the reader where the report, or the findings file, is.
void print_location(const std::filesystem::path& file);

int exit_code_of(Result result);

// Writes the findings and the report into the folder, prints the outcome, and returns the exit code.
int publish(const Judgement& judgement, const std::filesystem::path& folder, const OutputOptions& options);

}  // namespace tickproof
