// Are the answers right? The workloads in workloads/conformance store each check's worst case, and this
// holds it against what the specification of OpenCL C or of PTX allows.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/integer_types.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::correctness {
namespace {

// What the suite reports: one finding for each job, and one for each of its checks that fails.
FindingKind failed_checks(const std::string& job) {
    return {job, "checks", fmt::format("the number of failed checks ({})", job)};
}
FindingKind wrong_cases(const std::string& job) {
    return {job + "/*", "cases", "the number of wrong answers of *"};
}
FindingKind worst_error(const std::string& type) {
    return {type + "/*", "ULP", fmt::format("the worst error of {} *", type)};
}

// A second process gives other inputs, and shows a compiler that goes wrong only sometimes.
constexpr int processes = 2;
constexpr std::int64_t cases_each = 256;
constexpr std::int64_t contending_groups = 32;

// The host's reference has 11 more bits than a double, and is itself wrong in the last few.
constexpr double reference_error_ulp = 0.01;

constexpr double correctly_rounded = 0.5;

// In ULP, from the specification's "Relative error as ULPs".
struct Bound {
    double single = 0;
    double embedded = single;
    double double_precision = single;
    double ptx = double_precision;  // PTX divides and takes square roots correctly rounded in both precisions
};

const std::map<std::string, Bound> bounds{
    {"add", {correctly_rounded}},
    {"subtract", {correctly_rounded}},
    {"multiply", {correctly_rounded}},
    {"fma", {correctly_rounded}},
    {"divide", {2.5, 3, correctly_rounded}},
    {"sqrt", {3, 4, correctly_rounded}},
    {"rsqrt", {2, 4, 2, 2.15}},  // PTX allows a relative error of 2^-22.9
    {"cbrt", {2, 4}},
    {"hypot", {4}},
    {"pow", {16}},
    {"exp", {3, 4}},
    {"exp2", {3, 4}},
    {"exp10", {3, 4}},
    {"expm1", {3, 4}},
    {"log", {3, 4}},
    {"log2", {3, 4}},
    {"log10", {3, 4}},
    {"log1p", {2, 4}},
    {"sin", {4}},
    {"cos", {4}},
    {"tan", {5}},
    {"sinpi", {4}},
    {"asin", {4}},
    {"acos", {4}},
    {"atan", {5}},
    {"atan2", {6}},
    {"sinh", {4}},
    {"cosh", {4}},
    {"tanh", {5}},
    {"asinh", {4}},
    {"acosh", {4}},
    {"atanh", {5}},
    {"erf", {16}},
    {"erfc", {16}},
    {"fmod", {0}},
    {"floor", {0}},
    {"ceil", {0}},
    {"trunc", {0}},
    {"round", {0}},
    {"rint", {0}}};

Jobs plan(const Planning& planning) {
    if (planning.round != 1) {
        return {};
    }
    const std::int64_t cases = cases_each * planning.profile.lone_effort();
    // The longest builds come first, so that workers that build them side by side end together.
    Jobs jobs{{.name = "integers", .workload = workload::IntegerBuiltIns{cases}}};
    for (const char* type : {"double", "float"}) {
        jobs.push_back({.name = type, .workload = workload::MathsBuiltIns{type, cases}});
    }
    jobs.push_back({.name = "cooperation",
                    .workload = workload::Cooperation{contending_groups * planning.profile.lone_effort()}});
    for (Job& job : jobs) {
        job.processes = processes;
        job.slow_to_build = true;
        job.fixed_inputs = true;  // so that one driver always gives one result
    }
    return jobs;
}

std::string label_of(const Trial& trial, const std::string& key) {
    return trial.labels.contains(key) ? trial.labels.at(key) : "";
}

// One check, over all processes.
struct Outcome {
    std::int64_t cases = 0;
    double total = 0;
    double worst = 0;
    std::string example;  // from the worst process
    // Of every type known to be checked; "" if it has no types.
    std::map<std::string, std::int64_t> wrong_by_type;
    std::int64_t wrong_trials = 0;
};
using Outcomes = std::map<std::string, Outcome>;

// A run without results by type names the first type that went wrong, and is silent on the later ones.
void add_wrong_by_type(Outcome& outcome, const Reading& reading, const std::string& name,
                       std::int64_t wrong) {
    const std::vector<double> cases = reading.series("cases_by_type/" + name);
    const std::vector<double> by_type = reading.series("wrong_by_type/" + name);
    const bool stored = cases.size() == integer_types.size() && by_type.size() == cases.size() &&
                        std::llround(std::reduce(by_type.begin(), by_type.end())) == wrong;
    const std::string example = wrong > 0 ? label_of(*reading.trial, "example/" + name) : "";
    for (std::size_t at = 0; at < integer_types.size(); ++at) {
        const std::string type = integer_types.at(at);
        if (stored) {
            if (cases[at] > 0) {
                outcome.wrong_by_type[type] += std::llround(by_type[at]);
            }
        } else if (example.starts_with(type + " ")) {
            outcome.wrong_by_type[type] += wrong;
            return;
        } else {
            outcome.wrong_by_type.try_emplace(type, 0);
        }
    }
    if (!stored && wrong > 0) {
        outcome.wrong_by_type[""] += wrong;
    }
}

// Every check that has a series under the prefix.
Outcomes read_outcomes(const std::vector<Reading>& trials, const std::string& prefix, FaultSite site) {
    Outcomes outcomes;
    for (const Reading& reading : trials) {
        for (const auto& [key, values] : reading.trial->series) {
            if (!key.starts_with(prefix) || values.empty()) {
                continue;
            }
            const std::string name = key.substr(prefix.size());
            const auto value = static_cast<double>(values.front());
            Outcome& outcome = outcomes[name];
            for (const double cases : reading.series("cases/" + name)) {
                outcome.cases += static_cast<std::int64_t>(cases);
            }
            outcome.total += value;
            outcome.wrong_trials += value > 0 ? 1 : 0;
            if (site == FaultSite::integers) {
                add_wrong_by_type(outcome, reading, name, values.front());
            } else if (site == FaultSite::cooperation) {
                outcome.wrong_by_type[""] += values.front();
            }
            if (value >= outcome.worst) {
                outcome.worst = value;
                outcome.example = label_of(*reading.trial, "example/" + name);
            }
        }
    }
    return outcomes;
}

bool had_random_inputs(const std::vector<Reading>& trials) {
    return !trials.front().job->fixed_inputs;
}

FaultReports exact_reports(FaultSite site, const std::string& name, const Outcome& outcome) {
    FaultReports reports;
    for (const auto& [type, wrong] : outcome.wrong_by_type) {
        if (wrong > 0) {
            const double share =
                static_cast<double>(wrong) / static_cast<double>(std::max(outcome.cases, wrong));
            reports.push_back({Fault::wrong_answer,
                               {site, name, type},
                               share,
                               wrong,
                               std::min(wrong, outcome.wrong_trials)});
        }
    }
    return reports;
}

Finding wrong_answer(const FindingKind& kind, double value, std::string summary) {
    return kind.finding({.verdict = Grade::untrusted,
                         .fault = Fault::wrong_answer,
                         .value = value,
                         .summary = std::move(summary),
                         .remedy = "Code that uses it computes wrongly. Tell the vendor, and use an "
                                   "earlier driver if one gets it right."});
}

// The finding for a whole job. `held` says what its checks are when all is well.
Finding overview(const std::string& job, const std::string& noun, const std::string& held,
                 const Outcomes& outcomes, std::int64_t failures) {
    std::int64_t cases = 0;
    for (const auto& [name, outcome] : outcomes) {
        cases += outcome.cases;
    }
    const std::string checks = show_count(std::ssize(outcomes), noun);
    Finding finding = failed_checks(job).finding(
        {.value = static_cast<double>(failures),
         .summary = fmt::format("All {} are {} in {}.", checks, held, show_count(cases, "case")),
         .details = {{"cases", static_cast<double>(cases)},
                     {"operations", static_cast<double>(outcomes.size())}}});
    if (failures > 0) {
        const std::int64_t right = std::ssize(outcomes) - failures;
        finding.verdict = right > 0 ? Grade::limited : Grade::untrusted;
        finding.summary = fmt::format("{} of {} are {}.", right, checks, held);
        finding.remedy = "Avoid those that are listed as faults.";
    }
    return finding;
}

Findings judge_exact(const Readings& readings, const std::string& job, const std::string& noun,
                     FaultSite site) {
    const std::vector<Reading> trials = readings.of(job);
    const Outcomes outcomes = read_outcomes(trials, "wrong/", site);
    if (outcomes.empty()) {
        return {failed_checks(job).not_measured(readings.why_missing(job))};
    }
    Findings findings;
    FaultChecks checks;
    for (const auto& [name, outcome] : outcomes) {
        for (const auto& [type, wrong] : outcome.wrong_by_type) {
            checks.push_back({.scope = {site, name, type},
                              .count = outcome.cases,
                              .random_inputs = had_random_inputs(trials)});
        }
        if (outcome.total > 0) {
            findings.push_back(
                wrong_answer(wrong_cases(job).named(name), outcome.total,
                             fmt::format("{} must be exact and is wrong in {} of {}: {}.", name,
                                         fmt::group_digits(static_cast<std::int64_t>(outcome.total)),
                                         show_count(outcome.cases, "case"), outcome.example)));
            findings.back().reports = exact_reports(site, name, outcome);
        }
    }
    findings.insert(findings.begin(), overview(job, noun, "exact", outcomes, std::ssize(findings)));
    findings.front().checks = std::move(checks);
    return findings;
}

double allowed_ulp(const Bound& bound, const std::string& type, const Trial& trial) {
    double ulp = type == "double" ? bound.double_precision : bound.single;
    if (label_of(trial, "profile") == "EMBEDDED_PROFILE") {
        ulp = bound.embedded;
    } else if (label_of(trial, "profile") == "PTX") {
        ulp = bound.ptx;
    }
    // Rounding toward zero is correct up to a whole unit from the truth.
    return ulp == correctly_rounded && label_of(trial, "rounding") == "zero" ? 1 : ulp;
}

// The workload caps what it stores, and a NaN has no distance at all.
std::string show_error(double ulp) {
    return ulp > 1e9 ? "over a billion" : show_number(ulp);
}

Figure error_figure(const std::string& type, std::vector<Intervals::Row> rows, std::int64_t failures) {
    return {.name = "correctness-" + type,
            .title = failures == 0
                         ? fmt::format("Every {} function keeps within its bound", type)
                         : fmt::format("{} beyond the bound",
                                       show_count(failures, type + " function is", type + " functions are")),
            .caption =
                "The point is the worst error seen, and the bar spans what the specification allows. A point "
                "to the right of its bar is a wrong answer.",
            .body = Intervals{.x = {"Worst error", "ULP"}, .rows = std::move(rows)}};
}

Findings judge_maths(const Readings& readings, const std::string& type) {
    const std::vector<Reading> trials = readings.of(type);
    Outcomes outcomes = read_outcomes(trials, "error_micro_ulp/", FaultSite::maths);
    // A run from a later version may hold functions whose bounds this one lacks.
    std::erase_if(outcomes, [](const auto& entry) { return !bounds.contains(entry.first); });
    if (outcomes.empty()) {
        return {failed_checks(type).not_measured(readings.why_missing(type))};
    }
    const Trial& first = *trials.front().trial;
    Findings findings;
    FaultChecks checks;
    std::vector<Intervals::Row> rows;
    for (const auto& [name, outcome] : outcomes) {
        const double error_ulp = outcome.worst / 1e6;
        const double bound_ulp = allowed_ulp(bounds.at(name), type, first);
        rows.push_back({.label = name, .value = error_ulp, .interval = std::array{0.0, bound_ulp}});
        const FaultScope scope{FaultSite::maths, name, type};
        checks.push_back({scope, outcome.cases, error_ulp, had_random_inputs(trials)});
        if (error_ulp > bound_ulp + reference_error_ulp) {
            findings.push_back(
                wrong_answer(worst_error(type).named(name), error_ulp,
                             fmt::format("{} {} is {} ULP off where {} is allowed: {}.", type, name,
                                         show_error(error_ulp), bound_ulp, outcome.example)));
            findings.back().details["bound_ulp"] = bound_ulp;
            // Only the worst input is stored.
            findings.back().reports = {{Fault::wrong_answer, scope, error_ulp, 1, 1}};
        }
    }
    Finding whole =
        overview(type, type + " function", "within their ULP bounds", outcomes, std::ssize(findings));
    whole.checks = std::move(checks);
    whole.details["denormals"] = label_of(first, "denormals");
    whole.figures.push_back(error_figure(type, std::move(rows), std::ssize(findings)));
    findings.insert(findings.begin(), std::move(whole));
    return findings;
}

Findings judge(const Readings& readings) {
    Findings findings = judge_exact(readings, "integers", "integer operation", FaultSite::integers);
    append(findings, judge_maths(readings, "float"));
    append(findings, judge_maths(readings, "double"));
    append(findings, judge_exact(readings, "cooperation", "atomic, barrier and local memory check",
                                 FaultSite::cooperation));
    return findings;
}

Answer correctness_answer(const Readings& readings, const Findings& findings) {
    std::int64_t right = 0;
    bool all = true;
    for (const Finding& finding : findings) {
        if (const std::optional<double> operations = finding.number("operations")) {
            right += std::llround(*operations - finding.value.value_or(0));
        }
        all = all && !finding.fault;
    }
    if (right == 0) {
        return {};
    }
    return {.summary =
                fmt::format("{} gave the right answers.{}",
                            all ? fmt::format("All {} tested", show_count(right, "operation"))
                                : show_count(right, "other operation"),
                            is_cuda(readings.device())
                                ? " They are PTX instructions; the toolkit's own functions are not tested."
                                : "")};
}

const Registration<Suite> suite{
    {.name = "correctness",
     .question = "Does the driver compute the right answers?",
     .position = 120,
     .plan = plan,
     .judge = judge,
     .answer = correctness_answer,
     .findings = {failed_checks("integers"), wrong_cases("integers"), failed_checks("float"),
                  worst_error("float"), failed_checks("double"), worst_error("double"),
                  failed_checks("cooperation"), wrong_cases("cooperation")},
     .not_under_cuda = "the driver compiles PTX, which has no 8-bit arithmetic and no functions such as sin: "
                       "those come from the toolkit"}};

}  // namespace
}  // namespace tickproof::suites::correctness
