#include "stats/estimate.hpp"
#include "suite/series.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::linearity {
namespace {

constexpr double tolerance = 0.1;  // wider than a device's clock wanders within a trial
const FindingKind doubling{.id = "ratio", .unit = "ratio", .label = "the time of twice the work"};

Jobs plan(const Planning& planning, const ChainCalibration& chain) {
    const std::int64_t steps = chain.steps_for(500 * microsecond);
    return {{.name = "doubling",
             .workload = workload::Chain{},
             .timing = {.variants = {{.size = steps}, {.size = 2 * steps}}, .blocks = 20},
             .processes = planning.profile.processes}};
}

Findings judge(const Readings& readings) {
    const std::vector<double> once = readings.medians("doubling", readings.best_channel(), 0);
    const std::vector<double> twice = readings.medians("doubling", readings.best_channel(), 1);
    const std::optional<Estimate> ratio = paired_ratio(twice, once);
    if (!ratio) {
        return {doubling.not_measured(why_not_timed(readings, "doubling"))};
    }
    Finding finding = doubling.estimated(*ratio);
    finding.key = true;
    finding.summary = fmt::format("Twice the work reads as {} times the time.", show_number(ratio->value));
    grade_within(finding, 2 * (1 - tolerance), 2 * (1 + tolerance), "Time longer kernels.");
    finding.figures = {{.name = "linearity-doubling",
                        .title = fmt::format("Doubling the work adds {}", show_percent(ratio->value - 1)),
                        .caption = "Each process gives one time for each length. A true timer adds 100%.",
                        .body = Distribution{.x = {"time of a launch", "ns"},
                                             .groups = {{"the work", once}, {"twice the work", twice}}}}};
    return {finding};
}

const Registration<Suite> registration{{.name = "linearity",
                                        .question = "Does twice the work read as twice the time?",
                                        .position = 200,
                                        .plan = calibrated<plan>,
                                        .judge = judge,
                                        .findings = {doubling}}};

}  // namespace
}  // namespace tickproof::suites::linearity
