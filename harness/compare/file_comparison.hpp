#pragma once

#include "compare/comparison.hpp"
#include "model/imported.hpp"

namespace tickproof {

// A file of benchmarks, or a profile, as a run of one process in which every benchmark gates. Only
// compare_files() can compare it. Files that share `texts` keep each name once.
JudgedRun run_of_file(const ImportedFile& file,
                      const std::shared_ptr<SharedTexts>& texts = std::make_shared<SharedTexts>());

// The tool that wrote such a run's file; empty for a run of tickproof's own.
std::string tool_behind(const JudgedRun& run);

// Each side has a file or more, all from one tool.
Judgement compare_files(const Side& baseline_files, const Side& candidate_files, const Policy& policy,
                        const ComparisonOptions& options);

}  // namespace tickproof
