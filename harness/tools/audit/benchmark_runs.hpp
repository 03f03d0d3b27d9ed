#pragma once

#include <filesystem>

#include "model/judged_run.hpp"

namespace tickproof {

// A file of benchmarks or a profile, or those in a folder, as a run each. A folder gives its *.json and
// *.json.gz files, or else its *.csv files; it is empty with neither. Throws Error for a file of any other
// kind.
Side load_benchmark_files(const std::filesystem::path& path);

}  // namespace tickproof
