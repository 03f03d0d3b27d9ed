#include "user.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "suite/series.hpp"

namespace tickproof::suites::user {
namespace {

Finding bias_finding(const Readings& readings, const Biases& biases) {
    const auto by_process = biases | std::views::values;
    const std::vector<double> values(by_process.begin(), by_process.end());
    if (values.empty()) {
        return kinds::bias.not_measured(readings.why_missing(bias_job));
    }
    Finding finding = kinds::bias.estimated(estimate(values));
    finding.summary = fmt::format(
        "{} time adds {} to a short launch. This corrects the times that have no reference launches beside "
        "them, such as cold ones.",
        readings.events_trusted() ? "Event" : "Host", show_time(*finding.value));
    return finding;
}

Findings broken_files(const Readings& readings) {
    Findings findings;
    for (const Job* job : readings.jobs()) {
        if (const auto user = job->workload.as<workload::UserKernel>();
            user.point.empty() && !user.refusal.empty()) {
            findings.push_back(kinds::no_time.named(user.label + "/")
                                   .not_measured(as_sentence(refusal_words(user)), user.remedy));
            findings.back().key = true;
        }
    }
    return findings;
}

std::string row_label(const Point& point) {
    const std::string axes = point.axis_words();
    return point.user.label.empty() ? (axes.empty() ? point.user.kernel : axes)
                                    : point.user.label + (axes.empty() ? "" : ", " + axes);
}

// Of the fastest points, where there are many.
std::vector<Figure> time_figures(std::vector<const Point*> timed, const Standings& standings) {
    constexpr std::size_t most_rows = 32;
    constexpr std::size_t most_lines = 8;
    const auto keep = [&](std::size_t most) {
        if (timed.size() > most) {
            std::ranges::stable_partition(
                timed, [&](const Point* point) { return standings.at(point).rank != Standing::Rank::none; });
            timed.resize(most);
        }
    };
    keep(most_rows);
    Intervals times{.x = {.label = "Corrected time", .unit = "ns", .log = true}};
    for (const Point* point : timed) {
        for (const auto& [cache, timings] :
             {std::pair("warm", &point->warm), std::pair("cold", &point->cold)}) {
            if (const std::optional<Estimate> time = *timings ? (*timings)->corrected() : std::nullopt;
                time && !is_only_a_bound(*time)) {
                times.rows.push_back({row_label(*point), cache, time->value, time->interval});
            }
        }
    }
    keep(most_lines);
    Panel launches{.y = {.label = "Raw time", .unit = "ns", .log = true}};
    int settled = 0;
    for (const Point* point : timed) {
        launches.series.push_back(plot_in_order(row_label(*point), median_series(point->warm->series), true));
        settled += point->warm->shape && point->warm->shape->discard ? 1 : 0;
    }
    std::vector<Figure> figures;
    if (!times.rows.empty()) {
        figures.push_back(
            {.name = "user-times",
             .title = fmt::format("The times range from {} to {}",
                                  show_time(std::ranges::min(times.rows, {}, &Intervals::Row::value).value),
                                  show_time(std::ranges::max(times.rows, {}, &Intervals::Row::value).value)),
             .caption = "The time of a launch less the timer's bias, with its 95% interval. "
                        "Before a cold launch the caches are emptied.",
             .body = times,
             .lead = true});
    }
    figures.push_back({.name = "user-launches",
                       .title = fmt::format("{} of {} settle to a steady time", settled,
                                            show_count(std::ssize(timed), "point")),
                       .caption = "Raw time of each warm launch, as the median over "
                                  "processes. A falling start is a warm-up.",
                       .body = SeriesPlot{.x = {.label = "Launch"}, .panels = {launches}}});
    return figures;
}

// The run's one answer: the last ratio or winner, which is of the largest size, or else the last time.
std::string take_claim(Findings& findings, const std::vector<const Point*>& timed,
                       const Standings& standings) {
    std::string claim;
    for (Finding& finding : findings) {
        claim = finding.headline.empty() ? claim : std::exchange(finding.headline, "");
    }
    std::set<std::string> labels;
    std::ranges::transform(timed, std::inserter(labels, labels.end()),
                           [](const Point* point) { return point->user.label; });
    if (labels.size() > 1 && !labels.contains("")) {
        return fmt::format("{} workloads were timed", labels.size());
    }
    const Point& last = *timed.back();
    const bool unverified = std::ranges::any_of(timed, [&](const Point* point) {
        return std::ranges::count(standings.at(point).caveats, "unverified") > 0;
    });
    return !claim.empty() ? claim + (unverified ? "; not every output was verified" : "")
                          : fmt::format("{} takes {}{}{}{}", last.user.kernel,
                                        show_estimate(last.warm->corrected().value_or(last.warm->raw())),
                                        last.user.axes.empty() ? "" : " at ", last.axis_words(),
                                        standings.at(&last).caveats.empty() ? "" : ", but see its notes");
}

Findings judge(const Readings& readings) {
    const Biases biases = learn_biases(readings);
    const Points points = read_points(readings, biases);
    Findings findings = broken_files(readings);
    if (points.empty() || readings.starting("").empty()) {
        findings.push_back(
            kinds::no_time.named("").not_measured("The run has no usable trial of the kernel."));
        return findings;
    }
    Standings standings;
    Findings answers = winner_findings(points, standings);
    append(answers, ratio_findings(points, standings));
    std::vector<const Point*> timed;
    for (const Point& point : points) {
        append(findings, time_findings(readings, point, standings[&point]));
        if (point.warm) {
            timed.push_back(&point);
        }
    }
    if (timed.empty()) {
        return findings;
    }
    append(findings, rate_findings(readings, points, standings));
    findings.push_back(bias_finding(readings, biases));

    const std::string claim = take_claim(answers, timed, standings);
    Finding table = kinds::table.finding(
        {.value = static_cast<double>(timed.size()),
         .summary =
             fmt::format("{} of {} gave a time.", timed.size(), show_count(std::ssize(points), "point")),
         .headline = claim,
         .figures = {{.name = "kernels",
                      .title = claim,
                      .caption = "The time of a launch less the timer's bias, with its 95% interval. Before "
                                 "a cold launch the caches are emptied. The findings below explain each "
                                 "note, and kernels.csv has the numbers.",
                      .body = table_of(points, standings),
                      .lead = true}}});
    std::ranges::move(time_figures(timed, standings), std::back_inserter(table.figures));
    // Which point wins, and which has a ratio, can differ between runs of one driver.
    std::ranges::for_each(answers, [](Finding& finding) { finding.incidental = true; });
    answers.insert(answers.begin(), std::move(table));
    append(answers, std::move(findings));
    return answers;
}

// A comparison goes across edits. A reference's length follows the kernel's, and a flush only prepares for
// it.
TimedParts parts_of_the_kernel(const Reading& reading) {
    TimedParts parts = timed_parts(reading);
    const std::vector<Variant>& variants = reading.job->timing.variants;
    for (std::size_t index = 0; index < variants.size(); ++index) {
        std::erase_if(parts, [&](const TimedPart& part) {
            return variants[index].kind != VariantKind::work && part.name == std::to_string(index);
        });
    }
    for (TimedPart& part : parts) {
        part.work = source_checksum(*reading.job);
        part.method = "";
    }
    return parts;
}

Answer kernel_answer(const Readings& /*readings*/, const Findings& findings) {
    std::int64_t times = 0;
    std::int64_t trusted = 0;
    for (const Finding& finding : findings) {
        if (finding.value &&
            (finding.declared_as == kinds::warm.id || finding.declared_as == kinds::cold.id)) {
            ++times;
            trusted += finding.verdict == Grade::trusted ? 1 : 0;
        }
    }
    if (times == 0) {
        return {};
    }
    return {.summary = fmt::format("{} of {} can be used as given{}.", trusted, show_count(times, "time"),
                                   trusted < times ? "; the findings say what limits the rest" : "")};
}

const Registration<Suite> suite{
    {.name = "user",
     .question = "How long does your own kernel take, and can that be trusted?",
     .position = 1000,
     .plan = plan_later_rounds,
     .judge = judge,
     .answer = kernel_answer,
     .findings = {kinds::warm, kinds::cold, kinds::launch, kinds::raw, kinds::ratio, kinds::warmup,
                  kinds::counters, kinds::bandwidth, kinds::flops, kinds::floor, kinds::traffic,
                  kinds::refused, kinds::winner, kinds::peak, kinds::table, kinds::bias, kinds::no_time},
     .exemptions = {{"peak/*", "It only gives the scale for a share; the suite `peaks` compares the peaks."},
                    {"*/traffic",
                     "It repeats a case under the GPU's counters, and only for a point that wins."}},
     .timed_parts = parts_of_the_kernel}};

const Registration<FileSuite> file_suite{
    {.name = "user",
     .plan = plan_points,
     .suspicion = "Your kernel or its workload file may be at fault, rather than the driver: check lengths, "
                  "indices, loops and the tolerance, for instance under Oclgrind or compute-sanitizer, and "
                  "try another device."}};

}  // namespace
}  // namespace tickproof::suites::user
