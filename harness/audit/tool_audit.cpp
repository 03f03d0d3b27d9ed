#include "audit/tool_audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "audit/benchmark_judge.hpp"
#include "audit/count_judge.hpp"
#include "audit/series_judge.hpp"

namespace tickproof {
namespace {

void doubt_tool_file(const ImportedFile& file, Judgement& judgement) {
    const auto failure = std::ranges::find(file.unused, true, &UnusedRow::failed);
    if (failure != file.unused.end()) {
        judgement.doubts.push_back({DoubtKind::failed, failure->name, file.path});
    } else if (file.benchmarks.empty() && std::ranges::none_of(file.counts, [](const ImportedCount& count) {
                   return count.value.has_value();
               })) {
        judgement.doubts.push_back({DoubtKind::measured_nothing, file.path});
    }
}

// A page of a hundred benchmarks has room for each one's level and class, and for whatever is amiss.
bool tells_of_benchmark(const Finding& finding) {
    if (finding.id == "series/replication" || finding.verdict == Verdict::not_measured) {
        return false;
    }
    return finding.verdict != Verdict::trusted || finding.id == "series/median" ||
           finding.id == "warmup/class";
}

// Repetitions of one name, from all the files, are one work's processes.
void add_repetitions(std::span<const ImportedFile> files, Findings& findings) {
    std::map<std::string, AuditedSeries> works;
    for (const ImportedFile& file : files) {
        if (file.kind != FileKind::google_benchmark) {
            continue;
        }
        for (const ImportedSeries& series : file.series) {
            works.try_emplace(series.name, AuditedSeries{.subject = series.name, .unit = series.unit})
                .first->second.processes.push_back(series.values);
        }
    }
    for (const auto& [name, work] : works) {
        for (Finding& finding : judge_series(work)) {
            if (!tells_of_benchmark(finding)) {
                continue;
            }
            finding.key = false;
            if (finding.verdict == Verdict::trusted || finding.id == "series/median") {
                finding.figures.clear();
            }
            findings.push_back(std::move(finding));
        }
    }
}

// By the benchmark that the fewest files have.
void add_benchmark_replication(std::span<const ImportedFile> files, Findings& findings) {
    std::map<std::string, std::size_t> processes;
    for (const ImportedFile& file : files) {
        for (const ImportedBenchmark& benchmark : file.benchmarks) {
            ++processes[benchmark.name];
        }
    }
    if (!processes.empty()) {
        findings.push_back(replication_finding(
            std::ranges::min_element(processes, {}, [](const auto& entry) { return entry.second; })->second));
        findings.back().id = "benchmarks/replication";
    }
}

}  // namespace

void add_tool_files(std::span<const ImportedFile> files, Judgement& judgement) {
    std::set<std::pair<std::string, Verdict>> shown;
    for (const ImportedFile& file : files) {
        if (file.kind == FileKind::series || file.kind == FileKind::stamps) {
            continue;
        }
        doubt_tool_file(file, judgement);
        for (Finding& finding :
             file.kind == FileKind::perf_stat ? judge_counts(file) : judge_benchmarks(file)) {
            finding.subject = files.size() > 1 ? file.path : "";
            // Runs of one program say much the same, so the first to say it stands for the rest.
            if (!shown.emplace(finding.id, finding.verdict).second) {
                finding.key = false;
                finding.figures.clear();
            }
            judgement.findings.push_back(std::move(finding));
        }
    }
    add_benchmark_replication(files, judgement.findings);
    add_repetitions(files, judgement.findings);
}

}  // namespace tickproof
