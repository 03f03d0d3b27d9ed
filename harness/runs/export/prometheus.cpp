#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/clean_text.hpp"
#include "runs/export/exports.hpp"
#include "runs/export/gate_status.hpp"

namespace tickproof {
namespace {

struct BaseUnit {
    std::string_view unit;
    std::string_view suffix;
    double factor;
};

constexpr auto base_units = std::to_array<BaseUnit>({{"ns", "seconds", 1e-9},
                                                     {"B", "bytes", 1},
                                                     {"GB/s", "bytes_per_second", 1e9},
                                                     {"GFLOP/s", "operations_per_second", 1e9},
                                                     {"GOP/s", "operations_per_second", 1e9},
                                                     {"launches/s", "operations_per_second", 1},
                                                     {"1/s", "hertz", 1},
                                                     {"MHz", "hertz", 1e6},
                                                     {"GHz", "hertz", 1e9},
                                                     {"ratio", "ratio", 1},
                                                     {"×", "ratio", 1},
                                                     {"%", "ratio", 1e-2},
                                                     {"ppm", "ratio", 1e-6},
                                                     {"J", "joules", 1},
                                                     {"W", "watts", 1},
                                                     {"°C", "celsius", 1}});

// An empty label is the same as none, so it is left out.
std::string label_list(const Labels& labels) {
    std::string list;
    for (const auto& [name, value] : labels) {
        if (value.empty()) {
            continue;
        }
        list += fmt::format("{}{}=\"", list.empty() ? "" : ",", name);
        for (const char letter : clean_text(value)) {
            if (letter == '\n' || letter == '\r') {
                list += "\\n";
            } else {
                list += letter == '\\' || letter == '"' ? std::string{'\\', letter} : std::string{letter};
            }
        }
        list += '"';
    }
    return list.empty() ? "" : "{" + list + "}";
}

// Gauges, each with all its series together, as the format demands.
class Gauges {
public:
    void add(const std::string& name, std::string_view help, Labels labels, std::optional<double> value) {
        if (!value || !std::isfinite(*value)) {
            return;
        }
        std::string& family = families_[name];
        if (family.empty()) {
            family = fmt::format("# HELP tickproof_{0} {1}\n# TYPE tickproof_{0} gauge\n", name, help);
        }
        // A collector refuses a whole file for one repeated series, and dropping one could hide a fault.
        if (const int copy = ++copies_[name + label_list(labels)]; copy > 1) {
            labels["copy"] = std::to_string(copy);
        }
        family += fmt::format("tickproof_{}{} {:.12g}\n", name, label_list(labels), *value);
    }

    std::string text() const {
        std::string all;
        for (const auto& [name, family] : families_) {
            all += family;
        }
        return all;
    }

private:
    std::map<std::string, std::string> families_;
    std::map<std::string, int> copies_;
};

Labels with_labels(const Labels& common, Labels more) {
    more.insert(common.begin(), common.end());
    return more;
}

template <typename Enum>
std::string label_word(std::optional<Enum> value) {
    return value ? std::string(name_of(*value)) : "";
}

void add_finding_gauges(Gauges& gauges, const Labels& run, const Finding& finding, GateStatus status) {
    const Labels labels = with_labels(run, {{"id", finding.id}, {"subject", finding.subject}});
    gauges.add("finding_info", "A finding's verdict, fault and status.",
               with_labels(labels, {{"verdict", label_word<Grade>(finding.verdict)},
                                    {"fault", label_word(finding.fault)},
                                    {"status", label_word<GateStatus>(status)}}),
               1);
    const auto* base = std::ranges::find(base_units, finding.unit, &BaseUnit::unit);
    if (base == base_units.end()) {
        gauges.add("finding_value", "A finding's value, in the unit that its label names.",
                   with_labels(labels, {{"unit", finding.unit}}), finding.value);
    } else if (finding.value) {
        gauges.add(fmt::format("finding_{}", base->suffix), "A finding's value.", labels,
                   *finding.value * base->factor);
    }
}

void add_change_gauges(Gauges& gauges, const Labels& run, const Change& change) {
    const Labels labels = with_labels(run, {{"id", change.id}, {"subject", change.subject}});
    gauges.add("change_info", "A change's outcome, fault and status.",
               with_labels(labels, {{"outcome", label_word<Outcome>(change.outcome)},
                                    {"fault", label_word(change.fault)},
                                    {"status", label_word<GateStatus>(status_of(change))}}),
               1);
    gauges.add("change_ratio", "The candidate's value over the baseline's.", labels, change.ratio);
}

}  // namespace

std::string prometheus_text(std::span<const LabelledJudgement> runs) {
    Gauges gauges;
    for (const auto& [judgement, labels, started] : runs) {
        for (const std::string_view result : spellings(Result{})) {
            gauges.add("result", "1 for the result that the run had, and 0 for the others.",
                       with_labels(labels, {{"result", std::string(result)}}),
                       result == name_of(judgement.result) ? 1 : 0);
        }
        gauges.add("run_timestamp_seconds", "When the run started, in Unix time.", labels, started);
        const std::vector<GateStatus> statuses = finding_statuses(judgement);
        for (std::size_t index = 0; index < statuses.size(); ++index) {
            add_finding_gauges(gauges, labels, judgement.findings[index], statuses[index]);
        }
        for (const Change& change : judgement.changes) {
            add_change_gauges(gauges, labels, change);
        }
    }
    return gauges.text();
}

}  // namespace tickproof
