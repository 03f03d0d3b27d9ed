#include "lab/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/headline.hpp"
#include "lab/history/figures.hpp"
#include "model/device.hpp"
#include "model/units.hpp"
#include "stats/change_points.hpp"

namespace tickproof {
namespace {

// A plot takes about a quarter of a second to draw.
constexpr std::size_t most_plots = 24;
constexpr std::size_t most_key_steps = 6;
// A change point is placed within this many ordinary nights.
constexpr std::size_t placing_slack = 2;

std::string counted(std::size_t count, std::string_view noun) {
    return show_count(static_cast<std::int64_t>(count), noun);
}

struct DeviceHistory {
    std::span<const Night> nights;
    std::vector<SetupChange> setup_changes;
};

// The changes of setup since the ordinary night before a step, or else those that are near enough to it.
std::string coincidences(const DeviceHistory& device, const MetricHistory& history, std::size_t point) {
    for (const std::size_t slack : {std::size_t{0}, placing_slack}) {
        const std::size_t after = history.ordinary.at(point - 1 - slack).night;
        const std::size_t until = history.ordinary.at(point + slack).night;
        std::vector<std::string> clauses;
        for (const SetupChange& change : device.setup_changes) {
            if (change.night > after && change.night <= until) {
                const bool that_night = change.night == history.ordinary[point].night;
                clauses.push_back(
                    fmt::format("{} the {} changed from {} to {}",
                                that_night ? "that night" : "on " + date_of(device.nights[change.night]),
                                change.what, change.from, change.to));
            }
        }
        if (!clauses.empty()) {
            return fmt::format("{}", fmt::join(clauses, ", and "));
        }
    }
    return "no change of driver, kernel or firmware was recorded then";
}

Finding moved_finding(std::string id, const Change& change, std::string_view circumstance) {
    return {.id = std::move(id),
            .verdict = change.outcome == Outcome::worse ? Grade::limited : Grade::trusted,
            .value = change.new_value,
            .unit = change.unit,
            .summary = describe_movement(change, circumstance),
            .details = {{"outcome", std::string(name_of(change.outcome))}}};
}

// The newest first.
Findings movements_of(const DeviceHistory& device, const MetricHistory& history) {
    Findings findings;
    if (history.drift) {
        Finding& drift = findings.emplace_back(moved_finding(
            "drift/" + history.rule.id, *history.drift, ", since the baseline and with no change point"));
        drift.key = true;
        drift.remedy =
            "Check cooling, clocks and background work, or approve a recent night if this is expected.";
    }
    for (auto step = history.steps.rbegin(); step != history.steps.rend(); ++step) {
        const Night& night = device.nights[history.ordinary[step->point].night];
        Finding& finding = findings.emplace_back(moved_finding(
            "steps/" + history.rule.id, step->change, "; " + coincidences(device, history, step->point)));
        finding.subject = date_of(night);
        finding.details.emplace("night", night.id);
    }
    return findings;
}

Finding unmoved_finding(const MetricHistory& history) {
    const std::string id = "gating/" + history.rule.id;
    const std::size_t count = history.ordinary.size();
    if (count < 2 * shortest_level) {
        return not_measured(id,
                            fmt::format("Change points in {} take {} quiet, complete nights, and it has {}.",
                                        history.rule.label, 2 * shortest_level, count));
    }
    return {
        .id = id,
        .value = history.levels.back(),
        .unit = history.unit,
        .summary = as_sentence(fmt::format("{} shows no lasting step{} beyond its tolerance in {} nights",
                                           history.rule.label, history.baseline ? " or drift" : "", count))};
}

std::string plot_title(const MetricHistory& history) {
    if (history.drift) {
        return as_sentence(movement_clause(*history.drift) + " by drift");
    }
    if (history.ordinary.size() < 2 * shortest_level) {
        return as_sentence(history.rule.label + " has too few usable nights to show a change point");
    }
    return as_sentence(fmt::format(
        "{} has {}", history.rule.label,
        history.steps.empty() ? "no change point" : counted(history.steps.size(), "change point")));
}

void open_with_newest_steps(Findings& findings) {
    std::vector<Finding*> steps;
    for (Finding& finding : findings) {
        if (finding.details.contains("night")) {
            steps.push_back(&finding);
        }
    }
    std::ranges::stable_sort(steps, std::greater(), &Finding::subject);
    // One stands for each night, and gating metrics come first.
    steps.erase(std::ranges::unique(steps, {}, &Finding::subject).begin(), steps.end());
    steps.resize(std::min(steps.size(), most_key_steps));
    for (Finding* step : steps) {
        step->key = true;
    }
}

Findings metric_findings(const DeviceHistory& device, std::vector<MetricHistory> histories) {
    std::ranges::stable_partition(histories,
                                  [](const MetricHistory& history) { return history.rule.gating; });
    Findings findings;
    std::vector<MetricHistory> others;
    std::size_t plots = 0;
    for (MetricHistory& history : histories) {
        Findings own = movements_of(device, history);
        if (own.empty() && history.rule.gating) {
            own.push_back(unmoved_finding(history));
        }
        if (!own.empty() && ++plots <= most_plots) {
            own.front().figures = {
                metric_figure(history, plot_title(history), device.nights, device.setup_changes)};
        } else {
            others.push_back(std::move(history));
        }
        append(findings, std::move(own));
    }
    open_with_newest_steps(findings);
    if (!others.empty()) {
        findings.push_back(
            {.id = "others/metrics",
             .summary = fmt::format("The table has {} more; any step or drift in them is listed above.",
                                    counted(others.size(), "metric")),
             .figures = {metrics_table(others)}});
    }
    return findings;
}

std::string history_sentence(const std::vector<MetricHistory>& histories) {
    std::size_t nights = 0;
    std::size_t stepped = 0;
    std::size_t drifted = 0;
    for (const MetricHistory& history : histories) {
        nights = std::max(nights, history.ordinary.size());
        stepped += history.steps.empty() ? 0 : 1;
        drifted += history.drift ? 1 : 0;
    }
    if (nights < 2 * shortest_level && drifted == 0) {
        return fmt::format("The history has {}, too few to show a change point.",
                           counted(nights, "usable night"));
    }
    if (stepped + drifted == 0) {
        return fmt::format("{} nights show no lasting step or drift beyond a tolerance.", nights);
    }
    return fmt::format("In {} nights, {} stepped and {} drifted beyond the tolerance.", nights,
                       counted(stepped, "metric"), drifted);
}

// Drivers name one device differently, and one that ran once must not give its name to the history.
void name_device(Judgement& page, std::span<const Night> nights, const Side& baseline) {
    std::map<std::string, int> nights_by_name;
    const Device* usual = nullptr;
    const Device* latest = nullptr;
    for (const Night& night : nights) {
        if (const Device& device = night.summary.manifest.device; !device.name.empty()) {
            latest = &device;
            nights_by_name[device.name] += night.confirms.empty() ? 1 : 0;
            usual = usual == nullptr || nights_by_name[device.name] > nights_by_name[usual->name] ? &device
                                                                                                  : usual;
        }
    }
    if (latest == nullptr) {
        return;
    }
    const Device& named = baseline.empty() ? *usual : baseline.back().manifest.device;
    page.title = "History of " + label_of(named);
    page.notices = {device_notice(named)};
    std::erase(page.notices, "");
    if (latest->name != named.name) {
        page.notices.push_back(fmt::format("The latest night's driver calls the device {}.", latest->name));
    }
}

// The answer is that of the latest night which has a verdict.
void answer_from_latest(Judgement& page, std::span<const Night> nights) {
    for (const Night& night : nights) {
        if (night.kind != NightKind::imported) {
            page.result = night.verdict.result;
            page.headline = fmt::format("{}: {}", date_of(night), night.verdict.headline);
        }
    }
}

}  // namespace

Judgement judge_history(std::span<const Night> nights, const Side& baseline, const Policy& policy,
                        const ReportLink& link) {
    const DeviceHistory device{nights, find_setup_changes(nights)};
    std::vector<MetricHistory> histories = trace_metrics(nights, baseline, policy);
    Judgement page{.title = "History",
                   .headline = "No night has been judged yet.",
                   .sections = {{"drift", "What crept away from the baseline?"},
                                {"steps", "What moved to a new level, and when?"},
                                {"gating", "Did the other gating metrics hold still?"},
                                {"nights", "How did the latest nights go?"},
                                {"setup", "When did the driver, the kernel or the firmware change?"},
                                {"others", "Where do the remaining metrics lie?"}}};
    name_device(page, nights, baseline);
    answer_from_latest(page, nights);
    page.headline += " " + history_sentence(histories);
    page.findings = metric_findings(device, std::move(histories));
    if (nights.empty()) {
        return page;
    }
    page.findings.push_back(
        {.id = "nights/recent",
         .summary = fmt::format("The store holds {} of this device, since {}.",
                                counted(nights.size(), "record"), date_of(nights.front())),
         .figures = {nights_table(nights, link)}});
    if (!device.setup_changes.empty()) {
        page.findings.push_back({.id = "setup/changes",
                                 .summary = fmt::format("The nights record {} of driver, kernel or firmware.",
                                                        counted(device.setup_changes.size(), "change")),
                                 .figures = {setup_table(nights, device.setup_changes)}});
    }
    return page;
}

}  // namespace tickproof
