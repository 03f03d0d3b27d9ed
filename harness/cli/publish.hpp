#pragma once

#include <filesystem>
#include <optional>

#include "cli/commands.hpp"
#include "model/finding.hpp"
#include "runs/report.hpp"

namespace tickproof {

// Make it early: the report's Python then loads beside the caller's own work.
class Publisher {
public:
    explicit Publisher(OutputOptions options);

    // Waits until Python has loaded. Call it before timing anything, which the loading would disturb.
    void await_idle() const;

    // Writes the findings and the report into the folder, as write_verdict() does. Returns the report's path,
    // or else that of the findings, or else none. A failure is only printed, so that the verdict keeps its
    // exit code.
    std::filesystem::path write(Judgement& judgement, const std::filesystem::path& folder);

    // Writes them, prints the outcome, and returns the exit code.
    int publish(Judgement judgement, const std::filesystem::path& folder);

private:
    OutputOptions options_;
    std::optional<Reporter> reporter_;
};

// Tells the reader where the report, or the findings file, is, if it exists.
void print_location(const std::filesystem::path& file);

int exit_code_of(Result result);

// For a judgement that is at hand.
int publish(Judgement judgement, const std::filesystem::path& folder, const OutputOptions& options);

}  // namespace tickproof
