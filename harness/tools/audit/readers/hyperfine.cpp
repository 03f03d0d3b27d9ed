#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"

namespace tickproof {
namespace {

// With --ignore-failure the file also times runs that failed. A null code is a signal.
std::vector<double> successful_runs_ns(ImportedFile& file, const BenchmarkDocument& document,
                                       const json::Value& result, const std::string& name) {
    const std::vector<double> times_ns = document.seconds_as_ns(result, "times");
    const std::span codes = document.list(result, "exit_codes");
    if (!codes.empty() && codes.size() != times_ns.size()) {
        throw document.mistake(result, "\"times\" and \"exit_codes\" differ in length");
    }
    std::vector<double> successful;
    for (std::size_t run = 0; run < times_ns.size(); ++run) {
        if (codes.empty() || document.number(codes[run]) == 0) {
            successful.push_back(times_ns[run]);
        } else {
            file.unused.push_back({name,
                                   codes[run].IsNull()
                                       ? "a signal ended a run"
                                       : "a run exited with status " + json::as_text(codes[run]),
                                   true});
        }
    }
    return successful;
}

}  // namespace

ImportedFile read_hyperfine(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::benchmarks, .tool = Tool::hyperfine};
    Namesakes namesakes;
    for (const json::Value& result : document.list(document.root(), "results")) {
        if (document.text(result, "command").empty()) {
            throw document.mistake(result, "this result has no \"command\"");
        }
        const std::string name = namesakes.number(document.text(result, "command"));
        if (document.list(result, "times").empty()) {
            if (!add_summary(file, {.name = name}, document.summary_in_seconds(result))) {
                throw document.mistake(result, "this result has no \"times\"");
            }
        } else if (std::vector<double> times_ns = successful_runs_ns(file, document, result, name);
                   !times_ns.empty()) {
            add_samples(file, {.name = name}, std::move(times_ns));
        }
    }
    return file;
}

}  // namespace tickproof
