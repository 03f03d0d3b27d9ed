#include "compare/method_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compare/noise_model.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

Finding night_noise_finding(const MetricChanges& metrics) {
    // With fewer, what is unknown about the noise widens the intervals by a third or more.
    constexpr double enough_nights = 20;
    const double nights = maximum(metrics.nights_learnt);
    const std::size_t others = metrics.compared - metrics.nights_learnt.size();
    return {.id = "comparison/noise",
            .verdict = nights < enough_nights ? Grade::limited : Grade::trusted,
            .value = nights,
            .unit = "nights",
            .summary = fmt::format(
                "The noise between nights was learnt from {} earlier nights{}.", nights,
                others == 0 ? ""
                            : fmt::format("; it is assumed for {} with too few",
                                          show_count(static_cast<std::int64_t>(others), "metric"))),
            .remedy = nights < enough_nights ? "The intervals narrow as nights accumulate." : ""};
}

std::vector<const Change*> compared_cases(const MetricChanges& metrics) {
    std::vector<const Change*> cases;
    for (const Change& change : metrics.changes) {
        if (change.of_a_case && change.ratio) {
            cases.push_back(&change);
        }
    }
    return cases;
}

}  // namespace

Finding noise_finding(const Side& baseline, const Side& candidate, Design design,
                      const MetricChanges& metrics) {
    if (design == Design::files) {
        return file_noise_finding(baseline, candidate);
    }
    if (!metrics.nights_learnt.empty()) {
        return night_noise_finding(metrics);
    }
    // Fewer tell too little about how runs differ to add much to what is assumed.
    constexpr std::size_t enough_runs = 3;
    Finding finding{.id = "comparison/noise",
                    .value = static_cast<double>(baseline.size() + candidate.size()),
                    .unit = "runs"};
    if (design == Design::interleaved) {
        finding.summary = "The sides alternated in random order, so drift touched both alike.";
    } else if (std::max(baseline.size(), candidate.size()) >= enough_runs) {
        finding.summary = fmt::format("The noise between runs was learnt from {} runs.",
                                      baseline.size() + candidate.size());
    } else {
        finding.verdict = Grade::limited;
        finding.summary =
            "There are too few runs to show how much runs differ, so the intervals use an assumed amount.";
        finding.remedy = "To measure it, give three baseline runs or more, best made on different days.";
    }
    return finding;
}

Findings case_findings(const MetricChanges& metrics) {
    constexpr std::size_t most_rows = 8;
    std::vector<const Change*> cases = compared_cases(metrics);
    if (cases.empty()) {
        return {};
    }
    const auto compared = std::ssize(cases);
    const auto with = [&](Outcome outcome) { return std::ranges::count(cases, outcome, &Change::outcome); };
    const auto suspected = std::ranges::count_if(cases, &Change::undecided);
    const auto unclear = with(Outcome::inconclusive) - suspected;
    const std::string summary = fmt::format(
        "Of {} of the test cases, {} are within their tolerance, {} got worse and {} may have.{}",
        show_count(compared, "median and mean time", "median and mean times"),
        with(Outcome::same) + with(Outcome::better), with(Outcome::worse), suspected,
        unclear > 0
            ? fmt::format(" The other {} are unclear but look no worse, which allows a pass.", unclear)
            : "");
    // By how much of its own tolerance each has used, since short calls have a wider one.
    std::ranges::stable_sort(cases, std::greater(), [](const Change* change) {
        return (*change->ratio - 1) / change->tolerance.value_or(1);
    });
    cases.resize(std::min(cases.size(), most_rows));
    Table table{.columns = {"Time", "Baseline", "Candidate", "Ratio", "Tolerance", "Outcome"}};
    for (const Change* change : cases) {
        table.rows.push_back({change->id, show_time(*change->old_value), show_time(*change->new_value),
                              show_number(*change->ratio), show_percent(change->tolerance.value_or(0)),
                              change->outcome == Outcome::inconclusive && !change->undecided()
                                  ? "unclear"
                                  : std::string(name_of(change->outcome))});
    }
    return {{.id = "comparison/cases",
             .value = static_cast<double>(compared),
             .unit = "metrics",
             .summary = summary,
             .figures = {
                 {.name = "cases",
                  .title = "The test cases that came closest to their tolerance, or went furthest beyond it",
                  .caption = "Every timed case is compared by its median and its mean host time. One "
                             "that rises beyond its tolerance keeps the comparison from passing.",
                  .body = std::move(table)}}}};
}

std::string other_cases_clause(const MetricChanges& metrics) {
    if (metrics.case_tolerances.empty()) {
        return "";
    }
    const double usual = median(metrics.case_tolerances);
    const double widest = maximum(metrics.case_tolerances);
    return fmt::format("no other timed case looks over {} slower{}", show_percent(usual),
                       widest > usual ? fmt::format(" ({} for the noisiest)", show_percent(widest)) : "");
}

namespace {

using noise_model::enough_files;

std::size_t files_short_of_enough(std::size_t files, std::size_t others) {
    return files + others >= 2 * enough_files ? 0 : enough_files - std::min(files, enough_files);
}

}  // namespace

std::string files_lacking(std::size_t baseline, std::size_t candidate) {
    std::vector<std::string> parts;
    for (const auto& [more, noun] :
         {std::pair(files_short_of_enough(baseline, candidate), "more baseline file"),
          std::pair(files_short_of_enough(candidate, baseline), "more candidate file")}) {
        if (more > 0) {
            parts.push_back(show_count(static_cast<std::int64_t>(more), noun));
        }
    }
    return fmt::format("{}", fmt::join(parts, " and "));
}

std::size_t processes_in(const Side& files) {
    std::map<std::string, std::size_t> by_benchmark;
    std::size_t most = 0;
    for (const JudgedRun& file : files) {
        for (const Metric& metric : file.judgement.metrics) {
            most = std::max(most, by_benchmark[metric.rule.id] += metric.values.size());
        }
    }
    return most;
}

Finding file_noise_finding(const Side& baseline, const Side& candidate) {
    const std::size_t before = processes_in(baseline);
    const std::size_t after = processes_in(candidate);
    Finding finding{
        .id = "comparison/noise",
        .value = static_cast<double>(baseline.size() + candidate.size()),
        .unit = "files",
        .summary = fmt::format(
            "The noise between processes was learnt from {} files, and widened for drift between the sides.",
            baseline.size() + candidate.size()),
        .details = {{"more_baseline_files", static_cast<double>(files_short_of_enough(before, after))},
                    {"more_candidate_files", static_cast<double>(files_short_of_enough(after, before))}}};
    if (const std::string lacking = files_lacking(before, after); !lacking.empty()) {
        finding.verdict = Grade::limited;
        finding.summary = fmt::format(
            "Each file is one process, and so few cannot show how processes differ, so they are taken to "
            "differ by up to {}.",
            show_percent(candidate.front().manifest.device.kind == DeviceKind::gpu
                             ? noise_model::process_of_gpu_file
                             : noise_model::process_of_any_file));
        finding.remedy = fmt::format("Give {}.", lacking);
    }
    return finding;
}

}  // namespace tickproof
