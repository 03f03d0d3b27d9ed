#include "tools/audit/benchmark_runs.hpp"

#include <algorithm>
#include <set>

#include "compare/file_comparison.hpp"
#include "model/error.hpp"
#include "system/written_number.hpp"
#include "tools/audit/judges.hpp"
#include "tools/audit/readers/import.hpp"

namespace tickproof {
namespace {

// The files of both sides name the same benchmarks, however they are given. The texts go with the last run.
std::shared_ptr<SharedTexts> texts_of_all_files() {
    static std::weak_ptr<SharedTexts> in_use;
    std::shared_ptr<SharedTexts> texts = in_use.expired() ? std::make_shared<SharedTexts>() : in_use.lock();
    in_use = texts;
    return texts;
}

JudgedRun load_benchmark_file(const std::filesystem::path& path) {
    const std::optional<ImportedFile> file = import_tool_file(path);
    if (!file) {
        throw Error(
            "read " + path.string(),
            "it is neither a run's folder nor one of its files, nor the output of a known benchmark tool or "
            "profiler",
            "Name a folder that `tickproof run` wrote, such a file, or a folder of either. `tickproof audit` "
            "judges other files.");
    }
    if (!file->events.empty() &&
        std::ranges::any_of(judge_stamps(file->events, file->stamp_step_ns), &Finding::fails)) {
        throw Error("compare " + path.string(), "its stamps have a fault, so its durations mean nothing",
                    "`tickproof audit` shows the lines.");
    }
    return run_of_file(*file, texts_of_all_files());
}

}  // namespace

Side load_benchmark_files(const std::filesystem::path& path) {
    std::error_code unreadable;
    if (!std::filesystem::is_directory(path, unreadable)) {
        return {load_benchmark_file(path)};
    }
    const std::filesystem::directory_iterator listing(path, unreadable);
    const std::set<std::filesystem::path> entries(begin(listing), end(listing));
    Side side;
    for (const std::string extension : {".json", ".csv"}) {
        for (const std::filesystem::path& entry : entries) {
            const std::string name = lower_case(entry.filename().string());
            if (!name.starts_with('.') && (name.ends_with(extension) || name.ends_with(extension + ".gz"))) {
                side.push_back(load_benchmark_file(entry));
            }
        }
        if (!side.empty()) {
            break;
        }
    }
    return side;
}

}  // namespace tickproof
