#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/change.hpp"
#include "model/doubt.hpp"
#include "model/fault.hpp"
#include "model/figure.hpp"
#include "model/metric.hpp"
#include "model/names.hpp"
#include "model/run.hpp"

namespace tickproof {

enum class DisturbanceKind { cpu_load, cpu_quota, shared_gpu, throttling, unsteady };

constexpr std::array<std::string_view, 5> spellings(DisturbanceKind /*tag*/) {
    return {"cpu_load", "cpu_quota", "shared_gpu", "throttling", "unsteady"};
}

// Something besides the driver that can have slowed a run.
struct Disturbance {
    DisturbanceKind kind = DisturbanceKind::cpu_load;
    std::string suite;         // the one that it touched, or empty for all
    double most_slowdown = 1;  // the largest ratio that it can explain in a typical time
    bool stalls =
        false;  // it also stops the work for whole time slices, which can multiply a short time by any ratio
    double clock_mhz = 0;  // of a throttled GPU, where it is known
};

using Disturbances = std::vector<Disturbance>;

enum class Grade { trusted, limited, untrusted, not_measured };
constexpr std::array<std::string_view, 4> spellings(Grade /*tag*/) {
    return {"trusted", "limited", "untrusted", "not_measured"};
}

// Whether a finding's answer is itself bad, as a stall period is. One that turns bad counts in a comparison.
enum class Defect {
    none,
    possible,  // noise can give this answer too, so a new one is measured again
    clear,     // a new one is a regression
};

using Detail = std::variant<double, std::string, bool, std::vector<std::int64_t>>;

// A stand-alone program that shows a wrong answer.
struct Reproducer {
    std::string path;  // from the folder of findings.json
    std::string source;
};

struct Finding {
    std::string id;  // stable: scripts, history and waivers use it
    Grade verdict = Grade::trusted;
    std::optional<Fault> fault;
    std::optional<double> value;
    std::string unit;
    std::optional<std::array<double, 2>> interval;  // 95%, from per-process summaries
    std::string summary;                            // one sentence; for not_measured, the reason
    std::string remedy;
    std::string subject;                    // which device, file or series, when there are several
    bool key = false;                       // one of the few that the terminal and the page open with
    std::string headline;                   // a clause for the run's one-sentence answer
    std::map<std::string, Detail> details;  // further JSON fields
    std::vector<Figure> figures;
    std::vector<double> per_process;    // the summaries behind the value, for comparisons
    std::string work;                   // what was run, where that can differ between runs
    std::optional<std::string> method;  // as in Metric
    Defect defect = Defect::none;
    bool incidental = false;  // runs of one driver may or may not have it, so a comparison does not miss it
    bool known = false;       // its fault was in the baseline too
    std::string waiver;       // why the policy lets its fault through, and until when
    FaultReports reports;     // of its fault, one a scope; without any, the finding is its own scope
    FaultChecks checks;       // the scopes that it speaks for; not stored
    // Of a suite's finding, from its FindingKind; not stored.
    std::string declared_as;
    std::string label;
    std::optional<Reproducer> reproducer;  // saved as a file, which the detail `reproducer` names

    // Empty unless that detail is a number.
    std::optional<double> number(const std::string& detail) const;

    bool fails() const { return fault && !known && waiver.empty(); }
};

using Findings = std::vector<Finding>;

Finding not_measured(std::string id, std::string reason, std::string remedy = {});

// For readings that were taken and show nothing, which can differ between runs of one driver.
Finding no_answer(std::string id, std::string reason, std::string remedy = {});

void append(Findings& findings, Findings more);

enum class Result { pass, fail, inconclusive };
constexpr std::array<std::string_view, 3> spellings(Result /*tag*/) {
    return {"pass", "fail", "inconclusive"};
}

// The one rule behind every exit code.
Result decide(std::span<const Finding> findings, std::span<const Change> changes,
              std::span<const Doubt> doubts);

// A titled list of facts, or a suite and its question, as label and text.
using Facts = std::vector<std::pair<std::string, std::string>>;

// What a section comes to, for a reader who opens none of its findings.
struct Answer {
    std::string section;  // the harness fills it in for a suite
    std::string summary;  // one line, under the section's question

    // With a question, it also stands on the report's first screen: a short reply, and a few numbers.
    std::string question;
    std::string reply;
    std::vector<std::string> columns;  // none, where each row is a label and a value
    std::vector<std::vector<std::string>> rows;
};

// What became of a case in a run, over all its trials.
enum class CaseStatus {
    measured,
    not_offered,  // the driver says that the device cannot do it
    not_measured,
};

// What findings.json holds.
struct Judgement {
    Result result = Result::inconclusive;
    std::string title;           // what was judged: the device
    std::string headline;        // the answer in one sentence
    std::string short_headline;  // without what the first screen's answers say; empty if that is the same
    Facts about;                 // what the first screen says of the measurement: API, driver, host, date
    std::vector<std::string> notices;  // what a reader must know first: a CPU device, an incomplete run
    bool complete = true;
    Doubts doubts;
    Facts sections;  // the first part of an id, and the question that it answers
    std::vector<Answer> answers;
    std::vector<std::pair<std::string, Facts>> facts;
    Findings findings;
    Metrics metrics;             // of a run: what comparisons read
    Changes changes;             // of a comparison, worst first
    ChangeGroups change_groups;  // of those, the metrics that moved, by cause
    Table digest;                // for the terminal, which prints it whole
    Disturbances disturbances;   // of a run

    // Of a run, and not stored: a comparison judges the raw readings again.
    Metrics case_metrics;                     // the host times of every case
    std::map<std::string, CaseStatus> cases;  // by SUITE/cases/NAME
    FaultChecks checks;                       // of its events and trials
    // Patterns of the ids that it has only when something is wrong, or that only its other suites would have.
    std::vector<std::string> possible_ids;

    void decide() { result = tickproof::decide(findings, changes, doubts); }
};

// The first part of a finding's or a metric's id, which for a suite's is the suite's name.
inline std::string section_of(const std::string& id) {
    return id.substr(0, id.find('/'));
}

// The figures that are tables with a sheet.
std::vector<const Figure*> figures_with_sheets(const Findings& findings);

// Null when there is none.
inline const Finding* find_finding(const Findings& findings, std::string_view id) {
    const auto found = std::ranges::find(findings, id, &Finding::id);
    return found == findings.end() ? nullptr : &*found;
}

// Empty when the run did not record it.
inline std::string machine_fact(const Manifest& manifest, const std::string& key) {
    const auto found = manifest.machine.find(key);
    return found == manifest.machine.end() ? "" : found->second;
}

}  // namespace tickproof
