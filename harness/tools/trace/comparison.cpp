#include "tools/trace/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "tools/trace/judge.hpp"

namespace tickproof::trace {
namespace {

namespace fs = std::filesystem;

// A tuner's launches vary a little from run to run.
constexpr double alike_launches_share = 0.05;

// A folder that holds both runs and traces stands for its runs.
std::vector<fs::path> traces_at(const fs::path& path) {
    const bool of_runs = !TraceFolder(path).exists() && !folders_holding(run_files, path).empty();
    return of_runs ? std::vector<fs::path>{} : folders_holding(std::array{trace_manifest_name}, path);
}

JudgedRun judged_as_run(const fs::path& folder) {
    JudgedTrace judged = judge(TraceFolder(folder));
    Judgement& judgement = judged.judgement;
    // A baseline that ended early or lost records would make any candidate look slow.
    judgement.complete = judgement.doubts.empty();
    // Kernels come and go with the program and its tuner, and their limits are advice. Its metrics and its
    // faults are what is compared.
    for (Finding& finding : judgement.findings) {
        finding.incidental = true;
        finding.figures.clear();
        if (finding.verdict == Grade::untrusted && !finding.fault) {
            finding.verdict = Grade::limited;
        }
    }
    return {.source = folder, .manifest = std::move(judged.manifest), .judgement = std::move(judgement)};
}

Side load_trace_side(const std::vector<std::string>& paths) {
    Side side;
    for (const std::string& path : paths) {
        const std::vector<fs::path> traces = traces_at(path);
        if (traces.empty()) {
            throw Error(fmt::format("compare {} with a trace", path),
                        present(path) ? "it is no trace" : "it does not exist",
                        "On both sides, name folders that `tickproof trace` wrote.");
        }
        std::ranges::transform(traces, std::back_inserter(side), judged_as_run);
    }
    return side;
}

// A trace has no finding for a fault that it lacks, but it has looked for them all.
bool looked_for(const JudgedRun& trace, const Finding& fault) {
    const Finding* check = find_finding(trace.judgement.findings,
                                        fault.fault == Fault::failed_call ? "trace/calls" : "trace/stamps");
    return check == nullptr ? fault.fault != Fault::failed_call : check->verdict != Grade::not_measured;
}

void note_checks(Side& side, const Side& other) {
    for (const JudgedRun& faulty : other) {
        for (const Finding& finding : faulty.judgement.findings) {
            for (JudgedRun& trace : side) {
                if (finding.fault && section_of(finding.id) == "trace" && looked_for(trace, finding)) {
                    trace.judgement.checks.push_back({{FaultSite::finding, finding.id}, 1});
                }
            }
        }
    }
}

std::optional<double> launches_in(const Side& side) {
    const Finding* kernels = find_finding(side.front().judgement.findings, "time/kernels");
    return kernels != nullptr && kernels->value
               ? std::optional(std::get<double>(kernels->details.at("count")))
               : std::nullopt;
}

void note_other_work(ComparedRuns& traces) {
    const std::optional<double> before = launches_in(traces.baseline);
    const std::optional<double> after = launches_in(traces.candidate);
    if (before && after && std::abs(*after - *before) > alike_launches_share * *before) {
        traces.notices.push_back(
            fmt::format("The program did other work: a run has {} in the baseline, and {} in the candidate.",
                        show_count(std::llround(*before), "launch", "launches"),
                        fmt::group_digits(std::llround(*after))));
    }
}

}  // namespace

bool names_traces(const std::vector<std::string>& paths) {
    return std::ranges::any_of(paths, [](const std::string& path) { return !traces_at(path).empty(); });
}

ComparedRuns load_traces(const std::vector<std::string>& baseline,
                         const std::vector<std::string>& candidate) {
    Side before = load_trace_side(baseline);
    return distinct_sides(std::move(before), load_trace_side(candidate));
}

Judgement compare_traces(ComparedRuns traces, const Policy& policy) {
    note_checks(traces.baseline, traces.candidate);
    note_checks(traces.candidate, traces.baseline);
    note_other_work(traces);
    Judgement judgement = compare_runs(traces, policy);
    judgement.title = "Comparison of traces of " + traces.candidate.front().judgement.title;
    for (Change& change : judgement.changes) {
        if (change.outcome == Outcome::inconclusive && change.ratio && !change.interval) {
            change.remedy = "One run a side cannot show how runs differ; trace both with -r 5.";
        }
    }
    return judgement;
}

}  // namespace tickproof::trace
