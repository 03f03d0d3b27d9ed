#include "suite/command_findings.hpp"

#include <fmt/format.h>

#include <numeric>

#include "model/units.hpp"
#include "stats/paired_ratio.hpp"

namespace tickproof {
namespace {

// Above this share of the count, the background moves it by more than a steady count varies.
constexpr double negligible_background = 0.01;

Finding absent_quantity(std::string id, const std::string& whose, const Quantity& quantity) {
    const std::string obstacle(quantity.obstacle ? name_of(*quantity.obstacle) : "");
    Finding finding =
        not_measured(std::move(id),
                     fmt::format("{}{} was not measured{}. {}", whose, quantity.label,
                                 obstacle.empty() ? "" : " (" + obstacle + ")", quantity.reason),
                     quantity.remedy);
    if (quantity.obstacle) {
        finding.details["obstacle"] = obstacle;
    }
    return finding;
}

void add_limit(Finding& finding, const std::string& sentence, const std::string& remedy) {
    finding.verdict = Verdict::limited;
    finding.summary += " " + sentence;
    finding.remedy = finding.remedy.empty() ? remedy : finding.remedy;
}

// What limits a count even when it repeats well.
void add_counting_limits(Finding& finding, const Quantity& quantity, double centre) {
    if (const std::vector<double> idle = quantity.backgrounds(); !idle.empty()) {
        const double background = median(idle);
        finding.details["background"] = background;
        if (background > negligible_background * centre) {
            add_limit(finding,
                      fmt::format("An idle machine counts {} in that time.", quantity.show(background)),
                      "Subtract the background, or count enough work to dwarf it.");
        }
    }
    double least_share = 1;
    for (const Repetition& run : quantity.runs) {
        least_share = std::min(least_share, run.running_share.value_or(1));
    }
    if (least_share < 1) {
        finding.details["running_share"] = least_share;
        add_limit(finding,
                  fmt::format("It is scaled up from as little as {} of a run.", show_percent(least_share)),
                  "Stop what else holds the PMU.");
    }
    if (quantity.user_scope) {
        finding.details["scope"] = std::string(name_of(Scope::user));
        finding.summary += " The kernel's share is left out.";
    }
}

std::string remedy_without_a_cause(const Quantity& quantity) {
    if (quantity.id == "time/user" || quantity.id == "time/system") {
        return "Read task-clock instead: most kernels tell user from system time by sampling at their tick.";
    }
    return "Raise -r to expose a weak cause, or take a suspect away: `--versus 'setarch -R COMMAND'` for "
           "random addresses, `--versus 'taskset -c 0 COMMAND'` for threads.";
}

Series series_by_block(std::string name, std::vector<double> values) {
    Series series{.name = std::move(name), .y = std::move(values)};
    series.x.resize(series.y.size());
    std::iota(series.x.begin(), series.x.end(), 1.0);
    return series;
}

}  // namespace

Finding quantity_finding(std::string id, const std::string& whose, const Quantity& quantity,
                         const Variation& variation) {
    if (quantity.runs.empty()) {
        return absent_quantity(std::move(id), whose, quantity);
    }
    const std::string centre = quantity.show(variation.centre);
    Finding finding = variation_finding(
        std::move(id), fmt::format("{}{} (median {})", whose, quantity.label, centre), variation);
    if (finding.value) {
        finding.details["spread_percent"] = *finding.value;
    } else {
        finding.verdict = Verdict::limited;
        finding.summary =
            fmt::format("{}{} is {}, from too few runs to show a spread.", whose, quantity.label, centre);
    }
    if (variation.varies && !variation.cause) {
        finding.remedy = remedy_without_a_cause(quantity);
    }
    const std::vector<double> values = quantity.values();
    finding.value = variation.centre;
    finding.unit = quantity.unit;
    finding.details["repetitions"] = static_cast<double>(values.size());
    finding.details["minimum"] = minimum(values);
    finding.details["maximum"] = maximum(values);
    add_counting_limits(finding, quantity, variation.centre);
    return finding;
}

std::string show_ratio(const Finding& ratio) {
    if (!ratio.value) {
        return "";
    }
    return show_number(*ratio.value) + (ratio.interval
                                            ? fmt::format(" ({} to {})", show_number(ratio.interval->front()),
                                                          show_number(ratio.interval->back()))
                                            : " (no interval)");
}

Finding ratio_finding(const Quantity& a, const Quantity& b) {
    const std::string id = "stat/ratio/" + a.id;
    const std::optional<Estimate> ratio = paired_ratio(b.values(), a.values());
    if (!ratio) {
        return not_measured(
            id, fmt::format("{} has no ratio: {}.", a.label,
                            a.runs.empty() || b.runs.empty() ? "it was not measured for both commands"
                                                             : "A counted none"));
    }
    Finding finding{.id = id, .value = ratio->value, .interval = ratio->interval};
    finding.summary = fmt::format("B's {} is {} times A's.", a.label, show_ratio(finding));
    finding.details["differs"] =
        ratio->interval && (ratio->interval->front() > 1 || ratio->interval->back() < 1);
    if (!ratio->interval) {
        add_limit(finding, "The runs give no interval.", "Raise -r, or count more work.");
    }
    return finding;
}

Figure runs_figure(const Quantity& a, const Quantity* b, std::size_t position, std::string title) {
    Panel panel{.y = {.label = a.label, .unit = a.unit}};
    const auto add = [&](const std::string& name, const Quantity& quantity) {
        panel.series.push_back(series_by_block(name, quantity.values()));
        if (!quantity.backgrounds().empty()) {
            panel.series.push_back(series_by_block("idle, after " + name, quantity.backgrounds()));
        }
    };
    add(b != nullptr ? "A" : "the command", a);
    if (b != nullptr && !b->runs.empty()) {
        add("B", *b);
    }
    return {.name = fmt::format("stat-runs-{}", position + 1),
            .title = std::move(title),
            .caption =
                "Each point is one run, in the order they ran. A high first point is a cold cache, a slope "
                "is drift, and a lone spike is a disturbance.",
            .body = SeriesPlot{.x = {.label = "Run"}, .panels = {std::move(panel)}}};
}

}  // namespace tickproof
