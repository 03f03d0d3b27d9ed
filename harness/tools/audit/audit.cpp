#include "tools/audit/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "judge/series/steady_state.hpp"
#include "model/imported.hpp"
#include "model/units.hpp"
#include "runs/judge/fault_reach.hpp"
#include "runs/judge/section_answers.hpp"
#include "tools/audit/judges.hpp"

namespace tickproof {
namespace {

bool has_fault(const Findings& findings) {
    return std::ranges::any_of(findings, [](const Finding& finding) { return finding.fault.has_value(); });
}

void doubt_tool_file(const ImportedFile& file, Judgement& judgement) {
    const auto failure = std::ranges::find(file.unused, true, &UnusedRow::failed);
    if (failure != file.unused.end()) {
        judgement.doubts.push_back({DoubtKind::failed, failure->name, file.path});
    } else if (file.benchmarks.empty() && std::ranges::none_of(file.counts, [](const ImportedCount& count) {
                   return count.value.has_value();
               })) {
        judgement.doubts.push_back({DoubtKind::measured_nothing, file.path});
    } else if (const std::vector<std::string> names = optimised_away(file); !names.empty()) {
        judgement.doubts.push_back({DoubtKind::measured_nothing, name_a_few(names), file.path});
    } else if (!file.benchmarks.empty() &&
               std::ranges::none_of(file.benchmarks,
                                    [](const ImportedBenchmark& one) { return one.time_ns > 0; })) {
        judgement.doubts.push_back({DoubtKind::no_duration, file.path});
    }
}

// Benchmarks of one tool and name, from all the files, are one work's processes.
class BenchmarkWorks {
public:
    void add(const ImportedFile& file) {
        std::map<std::string_view, const ImportedSeries*> listed;
        for (const ImportedSeries& series : file.series) {
            listed[series.name] = &series;
        }
        for (const ImportedBenchmark& benchmark : file.benchmarks) {
            const auto series = listed.find(benchmark.name);
            if (series == listed.end()) {
                stated_[{benchmark.name, file.tool, benchmark.averaged}].push_back(&benchmark);
                continue;
            }
            const AuditedSeries fresh{.subject = benchmark.name,
                                      .unit = "ns",
                                      .least_ns = benchmark.least_ns(),
                                      .may_be_constant = file.kind == FileKind::profile};
            sampled_.try_emplace({benchmark.name, file.tool}, fresh)
                .first->second.processes.push_back(series->second->values);
        }
    }

    Findings judge() const {
        Findings findings;
        for (const auto& [name, work] : sampled_) {
            append(findings, judge_repetitions(work));
        }
        for (const auto& [name, processes] : stated_) {
            findings.push_back(judge_stated_times(processes));
        }
        return findings;
    }

private:
    std::map<std::pair<std::string, Tool>, AuditedSeries> sampled_;
    std::map<std::tuple<std::string, Tool, bool>, std::vector<const ImportedBenchmark*>> stated_;
};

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
        if (files.size() == 1 && files.front().tool == Tool::hyperfine) {
            findings.back().summary =
                "One file's runs follow each other, so they cannot show how the machine drifts.";
        }
    }
}

Findings tool_file_findings(const ImportedFile& file) {
    const bool counts = file.kind == FileKind::perf_stat;
    Findings findings = counts ? judge_counts(file) : judge_benchmarks(file);
    for (const ImportedWarning& warning : file.warnings) {
        findings.push_back({.id = (counts ? "counters/context/" : "benchmarks/context/") + warning.id,
                            .verdict = Grade::limited,
                            .summary = warning.summary,
                            .remedy = warning.remedy,
                            .key = true});
    }
    return findings;
}

// Adds the findings and doubts on those of the files that a known tool wrote.
void add_tool_files(std::span<const ImportedFile> files, Judgement& judgement) {
    std::set<std::tuple<std::string, std::string, Grade>> shown;
    BenchmarkWorks works;
    for (const ImportedFile& file : files) {
        if (file.kind == FileKind::series || file.kind == FileKind::stamps) {
            continue;
        }
        Findings findings = file.events.empty() ? Findings() : judge_stamps(file.events, file.stamp_step_ns);
        // A profiler writes no floor, and its user has nowhere to add one.
        std::erase_if(findings,
                      [](const Finding& finding) { return finding.verdict == Grade::not_measured; });
        // Durations say something only when the stamps are sound.
        if (!has_fault(findings)) {
            doubt_tool_file(file, judgement);
            append(findings, tool_file_findings(file));
            works.add(file);
        }
        for (Finding& finding : findings) {
            // Runs of one program say much the same, so the first to say it stands for the rest.
            if (!shown.emplace(finding.id, finding.subject, finding.verdict).second) {
                finding.key = false;
                finding.figures.clear();
            }
            finding.subject = joined_subject(files.size() > 1 ? file.path : "", finding.subject);
            judgement.findings.push_back(std::move(finding));
        }
    }
    add_benchmark_replication(files, judgement.findings);
    append(judgement.findings, works.judge());
}

constexpr std::size_t most_audit_figures = 12;  // each takes a third of a second to draw

// The series of one name and unit, from each file that has it.
class Works {
public:
    void add(const ImportedSeries& series, const std::string& path) {
        const auto [place, fresh] = places_.try_emplace({series.name, series.unit}, works_.size());
        if (fresh) {
            works_.push_back({.subject = series.name.empty() ? path : series.name, .unit = series.unit});
        }
        works_[place->second].processes.push_back(series.values);
    }

    void judge(bool needs_subjects, Judgement& judgement) {
        for (AuditedSeries& work : works_) {
            if (works_.size() == 1 && !needs_subjects) {
                work.subject.clear();
            }
            judge_series(work, judgement);
        }
    }

private:
    std::map<std::pair<std::string, std::string>, std::size_t> places_;
    std::vector<AuditedSeries> works_;
};

Finding left_out_finding(const ImportedFile& file) {
    const UnusedRow& first = file.unused.front();
    return {.id = "series/unused",
            .verdict = Grade::limited,
            .value = static_cast<double>(file.unused.size()),
            .unit = "rows",
            .summary = fmt::format(
                "The file marks {} as failed, skipped or empty, first {} ({}); such rows are not samples.",
                show_count(std::ssize(file.unused), "row"), first.name, first.reason),
            .remedy = "Find why: the rest may not be typical.",
            .key = true};
}

// Durations say something only when the stamps are sound, and when there are enough that differ.
void add_durations(const ImportedFile& file, Findings& on_stamps, Works& works, Judgement& judgement) {
    if (has_fault(on_stamps)) {
        return;
    }
    std::int64_t untimed = 0;
    for (const ImportedSeries& series : durations_of(file.events)) {
        untimed += maximum(series.values) <= 0 ? std::ssize(series.values) : 0;
        if (series.values.size() >= fewest_runs_to_classify &&
            minimum(series.values) < maximum(series.values)) {
            works.add(series, file.path);
        }
    }
    if (untimed == 0) {
        return;
    }
    const bool all = untimed == std::ssize(file.events);
    on_stamps.push_back(
        {.id = "series/values",
         .verdict = all ? Grade::untrusted : Grade::limited,
         .value = static_cast<double>(untimed),
         .summary = fmt::format(
             "START equals END in {}, so their work was never timed: the timer is stuck or too coarse.",
             show_count(untimed, "event")),
         .remedy = "Write the stamps with more digits, or time more work in each event.",
         .key = true});
    if (all) {
        judgement.doubts.push_back({DoubtKind::no_duration, file.path});
    }
}

void add_tables(std::span<const ImportedFile> files, Judgement& judgement) {
    Works plain;
    Works durations;
    bool mixed = false;
    for (const ImportedFile& file : files) {
        mixed = mixed || file.kind != files.front().kind;
        if (file.kind != FileKind::series && file.kind != FileKind::stamps) {
            continue;
        }
        for (const ImportedWarning& warning : file.warnings) {
            judgement.notices.push_back(warning.summary + " " + warning.remedy);
        }
        Findings findings;
        if (!file.events.empty()) {
            findings = judge_stamps(file.events, file.stamp_step_ns);
            add_durations(file, findings, durations, judgement);
        } else if (file.series.empty()) {
            findings.push_back(not_measured("series/values", "The file holds no sample."));
            judgement.doubts.push_back({DoubtKind::no_sample, file.path});
        }
        if (!file.unused.empty()) {
            findings.push_back(left_out_finding(file));
        }
        for (Finding& finding : findings) {
            finding.subject = files.size() > 1 ? file.path : "";
        }
        append(judgement.findings, std::move(findings));
        for (const ImportedSeries& series : file.series) {
            plain.add(series, file.path);
        }
    }
    plain.judge(mixed, judgement);
    durations.judge(true, judgement);
}

// Keeps the figures of the worst findings, under names of their own.
void settle_figures(Findings& findings) {
    std::size_t kept = 0;
    for (const Grade verdict : {Grade::untrusted, Grade::limited, Grade::trusted, Grade::not_measured}) {
        for (Finding& finding : findings) {
            if (finding.verdict != verdict) {
                continue;
            }
            finding.figures.resize(std::min(finding.figures.size(), most_audit_figures - kept));
            for (Figure& figure : finding.figures) {
                figure.name += fmt::format("-{}", ++kept);
                figure.lead = figure.lead || kept == 1;
                figure.title = finding.subject.empty() ? figure.title : finding.subject + ": " + figure.title;
            }
        }
    }
}

void add_sections(Judgement& judgement) {
    const Facts questions{{"stamps", "Can the event stamps be true?"},
                          {"benchmarks", "What did the benchmarks measure, and how well?"},
                          {"counters", "Were the events counted, wholly and evenly?"},
                          {"series", "Are the timings possible, steady and repeated enough?"},
                          {"warmup", "Do the timings settle?"},
                          {"stalls", "Does a stall come back regularly?"}};
    for (const auto& section : questions) {
        if (std::ranges::any_of(judgement.findings, [&](const Finding& finding) {
                return section_of(finding.id) == section.first;
            })) {
            judgement.sections.push_back(section);
        }
    }
}

void conclude_audit(Judgement& judgement) {
    const Findings& findings = judgement.findings;
    const auto fault =
        std::ranges::find_if(findings, [](const Finding& finding) { return finding.fault.has_value(); });
    const auto limits = std::ranges::count(findings, Grade::limited, &Finding::verdict);
    judgement.decide();
    if (judgement.result == Result::fail) {
        judgement.headline = (fault->subject.empty() ? "" : fault->subject + ": ") + fault->summary;
        judgement.short_headline = fmt::format("Found {}.", describe_reach(findings));
    } else if (judgement.result == Result::inconclusive) {
        const auto more = std::ssize(judgement.doubts) - 1;
        judgement.headline = fmt::format("No verdict: {}{}.", describe(judgement.doubts.front()),
                                         more > 0 ? ", and " + show_count(more, "more doubt") : "");
    } else {
        judgement.headline = limits == 0 ? "No fault was found, and nothing needs care."
                                         : fmt::format("No fault was found, but {} care.",
                                                       show_count(limits, "finding needs", "findings need"));
    }
}

}  // namespace

Judgement audit(std::span<const ImportedFile> files) {
    Judgement judgement{.title = "Audit of " + (files.size() == 1 ? files.front().path
                                                                  : show_count(std::ssize(files), "file"))};
    for (const ImportedFile& file : files) {
        judgement.facts.emplace_back(
            files.size() == 1 ? file.path : fmt::format("File {}: {}", judgement.facts.size() + 1, file.path),
            file.facts);
    }
    add_tables(files, judgement);
    add_tool_files(files, judgement);
    settle_figures(judgement.findings);
    add_sections(judgement);
    answer_sections(judgement);
    conclude_audit(judgement);
    return judgement;
}

}  // namespace tickproof
