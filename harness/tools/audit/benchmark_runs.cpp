#include "tools/audit/benchmark_runs.hpp"

#include <fmt/format.h>

#include <set>

#include "compare/file_comparison.hpp"
#include "model/error.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_json.hpp"

namespace tickproof {
namespace {

JudgedRun load_benchmark_file(const std::filesystem::path& path) {
    const std::string text = read_file(path, benchmark_json_limit_bytes);
    if (!is_benchmark_json(text)) {
        throw Error(
            "read " + path.string(),
            "it is neither a run's folder nor one of its files, nor the JSON of Google Benchmark or nvbench",
            "Name a folder that `tickproof run` wrote, such a file, or a folder of either. `tickproof audit` "
            "judges other files.");
    }
    return run_of_file(read_benchmark_json(text, path.string()));
}

}  // namespace

Side load_benchmark_files(const std::filesystem::path& path) {
    std::error_code unreadable;
    if (!std::filesystem::is_directory(path, unreadable)) {
        return {load_benchmark_file(path)};
    }
    const std::filesystem::directory_iterator entries(path, unreadable);
    Side side;
    for (const std::filesystem::path& entry : std::set<std::filesystem::path>(begin(entries), end(entries))) {
        if (lower_case(entry.extension().string()) == ".json" &&
            !entry.filename().string().starts_with('.')) {
            side.push_back(load_benchmark_file(entry));
        }
    }
    return side;
}

}  // namespace tickproof
