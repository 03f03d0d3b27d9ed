#include "tools/selftest/selftest.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace tickproof::selftest {
namespace {

const Finding busy_machine{.id = "load/busy", .verdict = Grade::limited};

Finding faulty(Fault fault) {
    return {.id = "suite/stamps", .verdict = Grade::untrusted, .fault = fault};
}

Finding period_of(std::optional<double> launches) {
    return {.id = "stalls/period", .verdict = launches ? Grade::limited : Grade::trusted, .value = launches};
}

// A product that finds `clean` in every control, and each of `planted` in turn, repeating the last.
struct Rehearsal {
    Rehearsal(const std::string& name, const Findings& clean, const std::vector<Findings>& planted) {
        Injector injector([&](const RunRequest& request) {
            JudgedRun run{.source = request.folder, .judgement = {.result = Result::pass, .findings = clean}};
            if (!request.spec.empty()) {
                run.judgement.findings = planted.at(std::min(processes.size(), planted.size() - 1));
                processes.push_back(request.processes);
            }
            return run;
        });
        attempt = injector.attempt(choose_injections({name}).front());
        judgement = judge_attempts({&attempt, 1}, injector.controls(), kinds_not_injectable());
    }

    std::vector<int> processes;
    Attempt attempt;
    Judgement judgement;
};

TEST(Selftest, TheRightFaultPassesDespiteKindsThatCannotBePlanted) {
    const Rehearsal seen("wrap", {}, {{faulty(Fault::wrap)}});
    EXPECT_EQ(seen.attempt.tries, 1);
    EXPECT_EQ(seen.judgement.result, Result::pass);
    EXPECT_EQ(seen.judgement.findings.back().verdict, Grade::not_measured);
}

TEST(Selftest, AnotherFaultIsAMissEvenUnderLoad) {
    const Rehearsal seen("wrap", {}, {{faulty(Fault::order), busy_machine}});
    EXPECT_EQ(seen.attempt.outcome, Catch::missed);
    EXPECT_EQ(seen.judgement.result, Result::fail);
}

TEST(Selftest, AFaultOfTheControlMasksThePlantAndFails) {
    for (const Fault real : {Fault::wrap, Fault::missing}) {
        const Rehearsal seen("wrap", {faulty(real)}, {{faulty(real)}});
        EXPECT_EQ(seen.attempt.outcome, Catch::masked);
        EXPECT_EQ(seen.judgement.result, Result::fail);
        EXPECT_EQ(seen.judgement.findings.front().fault, real);
    }
}

TEST(Selftest, ALimitOfTheControlMasksThePlantWithoutFailing) {
    for (const double real : {64, 100}) {
        const Rehearsal seen("stall", {period_of(real)}, {{period_of(real)}});
        EXPECT_EQ(seen.attempt.outcome, Catch::masked);
        EXPECT_EQ(seen.judgement.result, Result::inconclusive);
    }
}

TEST(Selftest, TheWrongLimitOnAQuietMachineIsAMiss) {
    EXPECT_EQ(Rehearsal("stall", {}, {{period_of(32)}}).judgement.result, Result::fail);
    EXPECT_EQ(Rehearsal("stall", {}, {{period_of({})}}).judgement.result, Result::fail);
}

TEST(Selftest, NoiseIsRetriedWithMoreProcessesAndThenInconclusive) {
    const Rehearsal seen("stall", {}, {{period_of({}), busy_machine}});
    EXPECT_EQ(seen.processes, (std::vector{3, 6, 9}));
    EXPECT_EQ(seen.judgement.result, Result::inconclusive);
}

TEST(Selftest, ARetryCanCatch) {
    const Rehearsal seen("stall", {}, {{not_measured("stalls/period", "")}, {period_of(64)}});
    EXPECT_EQ(seen.attempt.folder, "stall-2");
    EXPECT_EQ(seen.judgement.result, Result::pass);
}

Catch slower_launch(double second_control_ns, double planted_ns) {
    Injector injector([&](const RunRequest& request) {
        const double control_ns = request.folder.ends_with("again") ? second_control_ns : 20'000;
        Metric launch{.rule = {.id = "overheads/launch", .gating = true, .tolerance = 0.1}, .unit = "ns"};
        for (const double scatter_ns : {-30, 10, 20, -10, 30, -20}) {
            launch.values.push_back((request.spec.empty() ? control_ns : planted_ns) + scatter_ns);
        }
        return JudgedRun{.source = request.folder,
                         .judgement = {.result = Result::pass, .metrics = {launch}}};
    });
    return injector.attempt(choose_injections({"slower_driver/launch"}).front()).outcome;
}

TEST(Selftest, ARegressionCountsOnlyIfASecondControlLacksIt) {
    EXPECT_EQ(slower_launch(20'000, 270'000), Catch::caught);
    EXPECT_EQ(slower_launch(20'000, 20'000), Catch::missed);
    EXPECT_EQ(slower_launch(270'000, 270'000), Catch::undecided);
}

TEST(Selftest, AComparisonWithoutItsMetricCannotPass) {
    EXPECT_EQ(Rehearsal("slower_driver", {}, {{}}).judgement.result, Result::inconclusive);
}

}  // namespace
}  // namespace tickproof::selftest
