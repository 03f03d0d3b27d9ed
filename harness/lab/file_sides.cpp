#include "lab/file_sides.hpp"

#include <fmt/format.h>

#include <set>

#include "model/error.hpp"
#include "store/import/benchmark_json.hpp"
#include "store/import/written_number.hpp"
#include "system/files.hpp"
#include "verdict/file_comparison.hpp"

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

void refuse_mixed_tools(const ComparedRuns& runs) {
    const auto origin = [](const JudgedRun& run) {
        return tool_behind(run).empty() ? "a run of tickproof" : "a file of " + tool_behind(run);
    };
    const JudgedRun& first = runs.baseline.front();
    for (const Side* side : {&runs.baseline, &runs.candidate}) {
        for (const JudgedRun& run : *side) {
            if (origin(run) != origin(first)) {
                throw Error(fmt::format("compare {} with {}", first.source, run.source),
                            fmt::format("one is {} and the other {}", origin(first), origin(run)),
                            "Tools time different things, so take both sides from one tool.");
            }
        }
    }
}

}  // namespace tickproof
