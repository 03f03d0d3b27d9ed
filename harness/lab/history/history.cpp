#include "lab/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "compare/headline.hpp"
#include "lab/history/figures.hpp"
#include "model/device.hpp"
#include "model/units.hpp"
#include "runs/judge/section_answers.hpp"
#include "stats/change_points.hpp"

namespace tickproof {
namespace {

// A plot takes about a quarter of a second to draw.
constexpr std::size_t most_plots = 24;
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

// The metrics that moved the same way on one night have one cause, as a rule. `histories` have the gating
// ones first.
std::vector<JointMovement> joint_movements(const DeviceHistory& device,
                                           const std::vector<MetricHistory>& histories) {
    const std::size_t by_drift = device.nights.size();
    std::map<std::pair<std::size_t, Outcome>, JointMovement, std::greater<>> by_night;
    for (const MetricHistory& history : histories) {
        if (history.drift) {
            ++by_night
                  .try_emplace({by_drift, history.drift->outcome}, JointMovement{"gradually", *history.drift})
                  .first->second.metrics;
        }
        for (const MetricHistory::Step& step : history.steps) {
            const std::size_t night = history.ordinary[step.point].night;
            const JointMovement first{date_of(device.nights[night]), step.change,
                                      capitalised(coincidences(device, history, step.point))};
            ++by_night.try_emplace({night, step.change.outcome}, first).first->second.metrics;
        }
    }
    std::vector<JointMovement> movements;
    std::ranges::move(by_night | std::views::values, std::back_inserter(movements));
    return movements;
}

// The page opens with what moved, and with the plot of a metric that did, or else of the first.
void lead_with(Findings& findings, const std::vector<JointMovement>& movements) {
    const auto plotted = std::ranges::max_element(findings, {}, [](const Finding& finding) {
        return std::tuple(!finding.figures.empty(), finding.verdict == Grade::limited,
                          finding.details.contains("outcome"));
    });
    if (plotted == findings.end()) {
        return;
    }
    plotted->figures.front().lead = true;
    if (!movements.empty()) {
        plotted->figures.push_back(movements_table(movements));
    }
}

Findings metric_findings(const DeviceHistory& device, std::vector<MetricHistory> histories) {
    std::ranges::stable_partition(histories,
                                  [](const MetricHistory& history) { return history.rule.gating; });
    const std::vector<JointMovement> movements = joint_movements(device, histories);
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
    lead_with(findings, movements);
    if (!others.empty()) {
        findings.push_back(
            {.id = "others/metrics",
             .summary = fmt::format("{} no plot; any step or drift in them is listed above.",
                                    show_count(std::ssize(others), "metric has", "metrics have")),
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
        return fmt::format(
            "The history has {}, too few to show a change point. Busy or incomplete nights do not count.",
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

Facts about_history(std::span<const Night> nights, const Side& baseline) {
    Facts facts{{"Nights", fmt::format("{} to {}", date_of(nights.front()), date_of(nights.back()))}};
    if (date_of(nights.front()) == date_of(nights.back())) {
        facts.back().second = date_of(nights.back());
    }
    if (const auto latest = std::find_if(nights.rbegin(), nights.rend(), std::mem_fn(&Night::has_run));
        latest != nights.rend()) {
        facts.emplace_back("API", api_title(latest->summary.manifest.device.api));
        facts.emplace_back("Latest driver", latest->summary.manifest.device.driver_version);
    }
    facts.emplace_back("Baseline",
                       baseline.empty()
                           ? "none approved"
                           : fmt::format("driver {}, {}", baseline.back().manifest.device.driver_version,
                                         counted(baseline.size(), "run")));
    return facts;
}

std::string results_sentence(std::span<const Night> nights) {
    const auto with = [&](Result result) {
        return std::ranges::count_if(nights, [&](const Night& night) {
            return night.kind != NightKind::imported && night.verdict.result == result;
        });
    };
    std::vector<std::string> clauses;
    for (const auto& [count, words] :
         {std::pair(with(Result::pass), "passed"), std::pair(with(Result::fail), "failed"),
          std::pair(with(Result::inconclusive), "gave no verdict"),
          std::pair(std::ranges::count(nights, NightKind::imported, &Night::kind), "imported")}) {
        if (count > 0) {
            clauses.push_back(fmt::format("{} {}", count, words));
        }
    }
    return fmt::format("The store holds {} of this device: {}.", counted(nights.size(), "record"),
                       fmt::join(clauses, ", "));
}

// Each of these sections has a finding for every metric, and no one of them speaks for the rest.
void answer_by_counts(Judgement& page) {
    const auto count = [&](const char* section, Grade verdict) {
        return std::ranges::count_if(page.findings, [&](const Finding& finding) {
            return section_of(finding.id) == section && finding.verdict == verdict;
        });
    };
    for (const auto& [section, noun] : {std::pair("drift", "drift"), std::pair("steps", "step")}) {
        page.answers.push_back({section, fmt::format("{} for the worse, and {} for the better.",
                                                     show_count(count(section, Grade::limited), noun),
                                                     count(section, Grade::trusted))});
    }
    if (const auto steady = count("gating", Grade::trusted); steady > 0) {
        page.answers.push_back(
            {"gating", show_count(steady, "metric shows", "metrics show") + " no lasting change."});
    } else {
        page.answers.push_back(
            {"gating", fmt::format("It takes {} quiet, complete nights to tell.", 2 * shortest_level)});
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
    page.about = about_history(nights, baseline);
    page.findings.push_back({.id = "nights/recent",
                             .summary = results_sentence(nights),
                             .figures = {nights_table(nights, link)}});
    if (!device.setup_changes.empty()) {
        page.findings.push_back({.id = "setup/changes",
                                 .summary = fmt::format("The nights record {} of driver, kernel or firmware.",
                                                        counted(device.setup_changes.size(), "change")),
                                 .figures = {setup_table(nights, device.setup_changes)}});
    }
    answer_by_counts(page);
    answer_sections(page);
    return page;
}

}  // namespace tickproof
