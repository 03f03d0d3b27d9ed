#pragma once

#include <filesystem>

#include "model/judged_run.hpp"

namespace tickproof {

// A file of Google Benchmark or nvbench, or a folder's *.json files, as a run each. Empty for a folder with
// no such name. Throws Error for a file of any other kind.
Side load_benchmark_files(const std::filesystem::path& path);

}  // namespace tickproof
