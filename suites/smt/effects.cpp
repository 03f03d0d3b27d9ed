#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "conditions.hpp"
#include "judge/counts/count_totals.hpp"

namespace tickproof::suites::smt {
namespace {

std::optional<Effect> effect_of(const Readings& readings, const Condition& condition,
                                const Quantity& quantity) {
    return judge_effect(
        ratios_by_process(readings.of(condition.job()), readings.of(condition.baseline()), quantity.measure),
        quantity.tolerance);
}

std::string cell_text(const Effect& effect) {
    constexpr std::array words{"immune", "▲ up", "▼ down", "undecided"};
    return fmt::format("{} {}", words.at(static_cast<std::size_t>(effect.influence)),
                       show_ratio(effect.ratio));
}

// Counts are often zero when alone, so their effect is a difference, for each launch.
std::optional<Estimate> count_effect(const Readings& readings, const Condition& condition,
                                     const std::string& event) {
    const auto a_launch = [&](const Reading& reading) {
        return total_of(reading.trial->counts, event).value.value_or(NAN) /
               static_cast<double>(reading.samples().size());
    };
    std::vector<double> differences;
    for (const Reading& with : readings.of(condition.job())) {
        for (const Reading& without : readings.of(condition.baseline())) {
            if (with.trial->process == without.trial->process &&
                std::isfinite(a_launch(with) - a_launch(without))) {
                differences.push_back(a_launch(with) - a_launch(without));
            }
        }
    }
    return differences.empty() ? std::nullopt : std::optional(estimate(differences));
}

Figure counts_table(const Readings& readings, const std::vector<Condition>& offered) {
    std::map<std::string, std::string> units;
    for (const Reading& reading : readings.of("neighbours/alone")) {
        for (const Count& count : reading.trial->counts) {
            if (count.raw) {
                units[count.event] = count.unit;
            }
        }
    }
    Table table{.columns = {"With"}};
    for (const auto& [event, unit] : units) {
        table.columns.push_back(unit.empty() ? event : fmt::format("{}, {}", event, unit));
    }
    for (const Condition& condition : offered) {
        std::vector<std::string>& row = table.rows.emplace_back(1, condition.phrase);
        for (const auto& [event, unit] : units) {
            const std::optional<Estimate> change = count_effect(readings, condition, event);
            row.push_back(!change || !change->interval
                              ? "not measured"
                              : fmt::format("{} ± {}", show_number(change->value),
                                            show_number((*change->interval)[1] - change->value)));
        }
    }
    return {.name = "smt-counts",
            .title = "What each condition adds to the counters, for each launch",
            .caption =
                "The count with the condition less the count alone, with a 95% interval. The neighbour "
                "itself is not counted.",
            .body = table};
}

// Gathers each condition's findings, and from them the overview.
class EffectSurvey {
public:
    explicit EffectSurvey(const Readings& readings) : readings_(readings) {}

    void add(const Condition& condition) {
        std::vector<std::string>& row = table_.rows.emplace_back(1, condition.phrase);
        for (const Quantity& quantity : quantities) {
            const FindingKind kind = quantity.kind->named(condition.name, condition.phrase);
            const bool untrusted = quantity.measure == mean_event_time && !readings_.events_trusted();
            const std::optional<Effect> effect =
                untrusted ? std::nullopt : effect_of(readings_, condition, quantity);
            if (!effect) {
                findings_.push_back(kind.not_measured(!condition.placement ? condition.why_not
                                                      : untrusted
                                                          ? "The event timer is not trusted in this run."
                                                          : readings_.why_missing(condition.block)));
                findings_.back().incidental = !condition.placement;
                row.emplace_back("not measured");
                all_measured_ = all_measured_ && !condition.placement;
                continue;
            }
            Finding& finding = findings_.emplace_back(effect_finding(kind, *effect));
            finding.summary = fmt::format("With {}, {} is {}: {}.", condition.phrase, quantity.label,
                                          name_of(effect->influence), show_ratio(effect->ratio));
            row.push_back(cell_text(*effect));
            note(condition, quantity, *effect);
        }
    }

    Findings finish() {
        const Finding first = plot_.rows.empty()
                                  ? kinds::neighbours.not_measured(readings_.why_missing("neighbours"))
                                  : overview();
        findings_.insert(findings_.begin(), first);
        return std::move(findings_);
    }

private:
    void note(const Condition& condition, const Quantity& quantity, const Effect& effect) {
        if (quantity.measure == host_time_spread) {
            return;
        }
        plot_.rows.push_back({condition.phrase, quantity.label, effect.ratio.value, effect.ratio.interval});
        if (quantity.measure == mean_host_time) {
            offered_.push_back(condition);
        }
        if (condition.name == "control" || condition.block == "pinning") {
            return;
        }
        influences_[quantity.kind].insert(effect.influence);
        if (effect.influence == Influence::raised && quantity.measure == mean_host_time &&
            effect.ratio.value > worst_ratio_) {
            worst_ratio_ = effect.ratio.value;
            worst_phrase_ = condition.phrase;
        }
    }

    Finding overview() {
        const std::set<Influence>& events = influences_[&kinds::event_time];
        const char* of_events = events.empty()                          ? "was not measured"
                                : events == std::set{Influence::immune} ? "is immune to every neighbour tried"
                                : events.contains(Influence::raised)    ? "is not immune"
                                                                        : "was not shown to rise";
        const std::string of_host =
            worst_phrase_.empty()
                ? "No neighbour was shown to raise host time"
                : fmt::format("Host time rises most, {:.2f} times, with {}", worst_ratio_, worst_phrase_);
        const bool raised = !worst_phrase_.empty() || events.contains(Influence::raised);
        Finding finding = kinds::neighbours.finding(
            {.verdict = raised ? Grade::limited : Grade::trusted,
             .summary = fmt::format("{}; event time {}.", of_host, of_events),
             .remedy = raised ? "Keep other work off the submitting thread's core; see smt/advice." : "",
             .key = true,
             .figures = {
                 {.name = "smt-immunity",
                  .title = fmt::format("Event time {}", of_events),
                  .caption =
                      "Each cell is the ratio to running pinned and alone, with its 95% interval. Immune "
                      "means that the whole interval is within 3%, or 25% for the spread.",
                  .body = table_},
                 {.name = "smt-effects",
                  .title = of_host,
                  .caption =
                      "Mean times with each condition, over those pinned and alone in the same block. An "
                      "interval that crosses 1 shows no effect.",
                  .body = plot_},
                 counts_table(readings_, offered_)}});
        if (!raised && !(all_measured_ && events == std::set{Influence::immune})) {
            leave_undecided(finding);
        }
        return finding;
    }

    const Readings& readings_;
    Findings findings_;
    std::vector<Condition> offered_;
    Table table_{.columns = {"With", "Host time", "Event time", "Launch latency", "Spread"}};
    Intervals plot_{.x = {"Ratio to running alone", "×", true}, .marks = {{1, "no effect"}}};
    std::map<const FindingKind*, std::set<Influence>> influences_;
    bool all_measured_ = true;  // of the conditions that the machine offers
    double worst_ratio_ = 1;
    std::string worst_phrase_;
};

// The largest effect that is shown, or else an undecided one, among the kinds of neighbour in one place.
std::optional<Effect> worst_effect(const Readings& readings, const std::vector<Condition>& all,
                                   const std::string& where, const Quantity& quantity) {
    std::vector<Effect> effects;
    for (const Condition& condition : all) {
        if (const auto effect =
                condition.where == where ? effect_of(readings, condition, quantity) : std::nullopt) {
            effects.push_back(*effect);
        }
    }
    if (effects.empty() || (quantity.measure == mean_event_time && !readings.events_trusted())) {
        return std::nullopt;
    }
    return std::ranges::max(effects, {}, [](const Effect& effect) {
        return std::tuple(effect.shown(), effect.influence == Influence::undecided, effect.ratio.value);
    });
}

std::string effect_words(const std::optional<Effect>& effect) {
    if (!effect) {
        return "not measured";
    }
    return effect->shown()                          ? fmt::format("×{:.2f}", effect->ratio.value)
           : effect->influence == Influence::immune ? "unchanged"
                                                    : "undecided";
}

}  // namespace

std::vector<double> ratios_by_process(const std::vector<Reading>& with, const std::vector<Reading>& without,
                                      const std::function<double(const Reading&)>& measure) {
    std::vector<double> ratios;
    for (const Reading& reading : with) {
        const auto base = std::ranges::find(without, reading.trial->process,
                                            [](const Reading& other) { return other.trial->process; });
        if (base != without.end()) {
            ratios.push_back(measure(reading) / measure(*base));
        }
    }
    return ratios;
}

Finding effect_finding(const FindingKind& kind, const Effect& effect) {
    Finding finding = kind.estimated(effect.ratio);
    finding.verdict = effect.influence == Influence::immune ? Grade::trusted : Grade::limited;
    if (effect.influence == Influence::undecided) {
        leave_undecided(finding);
    }
    finding.details["effect"] = std::string(name_of(effect.influence));
    return finding;
}

std::string show_ratio(const Estimate& ratio) {
    return ratio.interval ? fmt::format("×{:.2f} ({:.2f} to {:.2f})", ratio.value, (*ratio.interval)[0],
                                        (*ratio.interval)[1])
                          : fmt::format("×{:.2f}", ratio.value);
}

std::optional<Effect> unpinned_effect(const Readings& readings) {
    return effect_of(readings, {.block = "pinning", .name = "unpinned"}, quantities.front());
}

Findings condition_findings(const Readings& readings) {
    EffectSurvey survey(readings);
    for (const Condition& condition : conditions(lay_out(proven_topology(readings)))) {
        survey.add(condition);
    }
    return survey.finish();
}

Answer neighbour_answer(const Readings& readings, const Findings& findings) {
    Answer answer{.summary = findings.front().summary,
                  .question = "What does a busy sibling thread do?",
                  .reply = findings.front().summary,
                  .columns = {"Busy thread on", "Host time", "Event time"}};
    if (readings.topology().cpus.empty()) {
        return answer;
    }
    const std::vector<Condition> all = conditions(lay_out(proven_topology(readings)));
    std::set<std::string> told{""};
    for (const Condition& condition : all) {
        if (!told.insert(condition.where).second) {
            continue;
        }
        const std::string host = effect_words(worst_effect(readings, all, condition.where, quantities[0]));
        const std::string event = effect_words(worst_effect(readings, all, condition.where, quantities[1]));
        if (condition.block == "siblings") {
            answer.reply =
                condition.placement
                    ? fmt::format("With the core's other thread busy, host time is {} and event time is {}.",
                                  host, event)
                    : "No two of these CPUs seem to share a core, so only other placements were tested.";
        } else if (condition.placement) {
            answer.rows.push_back({condition.where, host, event});
        }
    }
    return answer;
}

}  // namespace tickproof::suites::smt
