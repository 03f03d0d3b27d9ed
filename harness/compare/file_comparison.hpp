#pragma once

#include "compare/comparison.hpp"
#include "model/imported.hpp"

namespace tickproof {

// A file of Google Benchmark or nvbench as a run of one process, in which every benchmark gates.
JudgedRun run_of_file(const ImportedFile& file);

// The tool that wrote such a run's file; empty for a run of tickproof's own.
std::string tool_behind(const JudgedRun& run);

// Each side has a file or more, all from one tool.
Judgement compare_files(Side baseline, Side candidate, const Policy& policy,
                        const ComparisonOptions& options);

}  // namespace tickproof
