#pragma once

#include <filesystem>

#include "lab/sides.hpp"

namespace tickproof {

// A file of Google Benchmark or nvbench, or a folder's *.json files, as a run each. Empty for a folder with
// no such name. Throws Error for a file of any other kind.
Side load_benchmark_files(const std::filesystem::path& path);

// Throws Error unless all the runs are tickproof's own, or all are from one other tool.
void refuse_mixed_tools(const ComparedRuns& runs);

}  // namespace tickproof
