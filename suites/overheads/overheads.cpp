// What does the driver charge for everything but the kernel's work?
#include "overheads.hpp"

namespace tickproof::suites::overheads {

Finding quantity(const Readings& readings, std::string_view job, std::string id, Values per_process,
                 std::string unit, std::string_view before, std::string_view after) {
    if (per_process.empty()) {
        return not_measured(std::move(id), readings.why_missing(job));
    }
    const Estimate found = estimate_positive(per_process);
    const std::string shown = unit == "ns" ? show_time(found.value) : show_number(found.value) + " " + unit;
    Finding finding = estimated(std::move(id), found, std::move(unit));
    finding.summary = fmt::format("{} {}{}.", before, shown, after);
    if (!found.interval) {
        finding.verdict = Verdict::limited;
        finding.remedy = "Only one process measured this, so it has no interval; run again.";
    }
    return finding;
}

void add_row(Intervals& plot, std::string label, std::string group, const Finding& finding) {
    if (finding.value) {
        plot.rows.push_back({std::move(label), std::move(group), *finding.value, finding.interval});
    }
}

namespace {

Findings judge(const Readings& readings) {
    Findings findings = judge_launches(readings);
    append(findings, judge_transfers(readings));
    append(findings, judge_lifetimes(readings));
    append(findings, judge_waiting(readings));
    return findings;
}

const Registration<Suite> overheads{{.name = "overheads",
                                     .question = "What do launches, transfers, builds and waiting cost?",
                                     .position = 90,
                                     .plan = plan,
                                     .judge = judge,
                                     .metrics = metrics()}};

}  // namespace
}  // namespace tickproof::suites::overheads
