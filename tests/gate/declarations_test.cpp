// Every finding of every suite is declared, so none escapes its comparison rule by another spelling.
#include "gate/recorded_runs.hpp"
#include "judge/events/stamp_audit.hpp"
#include "stats/summary.hpp"
#include "suite/suite.hpp"

namespace tickproof::gate {
namespace {

std::vector<std::string> undeclared(const Suite& suite, const Findings& findings) {
    std::vector<std::string> ids;
    for (const Finding& finding : findings) {
        if (std::ranges::count(suite.findings, finding.declared_as, &FindingKind::id) != 1) {
            ids.push_back(suite.name + "/" + finding.id);
        }
    }
    return ids;
}

const Metric& case_metric(std::string_view id) {
    const Metrics& metrics = baseline().front().judgement.case_metrics;
    return metrics.at(std::ranges::find_if(metrics, [&](const Metric& one) { return one.rule.id == id; }) -
                      metrics.begin());
}

TEST(Declarations, CoverAWholeRunAndOneWithoutTrials) {
    for (const RawRun& run : {candidate(), RawRun{candidate().manifest}, recorded(0, cuda_api)}) {
        const StampAudit audit = audit_stamps(run);
        for (const Suite* suite : all_suites()) {
            EXPECT_EQ(undeclared(*suite, suite->judge(Readings(run, suite->name, audit))),
                      std::vector<std::string>{});
        }
    }
}

// Without them a comparison would pass the finding over.
TEST(Declarations, WithARuleHaveAValueForEachProcess) {
    const Judgement& run = baseline().front().judgement;
    for (const Metric& metric : run.metrics) {
        const Finding* finding = find_finding(run.findings, metric.rule.id);
        EXPECT_TRUE(finding == nullptr || !finding->value || !metric.values.empty()) << metric.rule.id;
    }
}

TEST(Declarations, AreMissedWhereAFindingIsMadeByHand) {
    const FindingKind family{.id = "*/rate", .unit = "GB/s", .label = "the * rate"};
    const Findings findings{family.named("read").not_measured(""), {.id = "write/rate"}};
    EXPECT_EQ(findings.front().id + ", " + findings.front().label, "read/rate, the read rate");
    EXPECT_EQ(undeclared({.name = "a", .findings = {family}}, findings),
              std::vector<std::string>{"a/write/rate"});
}

// Runs whose calibrations chose other sizes are compared by this.
TEST(Declarations, ACaseOfChainStepsKnowsHowLongTheyTake) {
    for (const char* id :
         {"stalls/cases/queued/short/event/median", "stalls/cases/queued/long/event/median"}) {
        const Metric& kernel = case_metric(id);
        EXPECT_NEAR(median(kernel.values) - kernel.work_ns, 4000, 1500) << id;  // the event timer's bias
    }
    EXPECT_EQ(case_metric("timers/cases/write/large/0/mean").work_ns, 0);
}

TEST(Declarations, ACaseIsLabelledInItsOwnUnit) {
    const auto label = [](const std::string& id) { return case_metric(id).rule.label; };
    EXPECT_EQ(label("timers/cases/read/small/1/median"), "the median time of timers/read/small (4 KiB)");
    EXPECT_EQ(label("timers/cases/kernel/short/0/mean"),
              "the mean time of timers/kernel/short (an empty kernel)");
}

}  // namespace
}  // namespace tickproof::gate
