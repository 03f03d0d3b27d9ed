// What a comparison makes of real runs that are narrower, disturbed or mixed.
#include <ranges>
#include <regex>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "model/units.hpp"

namespace tickproof::gate {
namespace {

RawRun with_suites(const std::vector<std::string>& suites, RawRun run = candidate()) {
    for (const std::string& suite : std::exchange(run.manifest.plan.suites, suites)) {
        if (std::ranges::count(suites, suite) == 0) {
            run = without_case(suite + "/*", std::move(run));
        }
    }
    return run;
}

RawRun with_new_driver(RawRun run) {
    std::ranges::find(run.manifest.libraries, run.manifest.device.library, &Library::path)->sha256 = "new";
    return run;
}

RawRun on_a_busy_machine(RawRun run) {
    return with_trials(
        "*", [](Trial& trial) { trial.load.value().idle_ns = 0; }, std::move(run));
}

RawRun under_a_quota(RawRun run) {
    return with_trials(
        "*", [](Trial& trial) { trial.load->throttled_ns = trial.load.value().wall_ns / 2; }, std::move(run));
}

RawRun throttled(RawRun run) {
    const auto throttle = [](Trial& trial) {
        for (Telemetry& reading : trial.telemetry) {
            reading.throttles = throttle_bit(Throttle::thermal);
        }
    };
    return with_trials("*", throttle, std::move(run));
}

RawRun slower(const std::string& pattern, double factor) {
    return slowed(candidate(),
                  [&](const TimedWork& work) { return is_case(work.job, pattern) ? factor : 1; });
}

TEST(NarrowerRuns, PassOnlyAComparisonThatIsNarrowedOnPurpose) {
    const RawRun narrow = with_suites({"variance", "overheads", "peaks"});
    EXPECT_TRUE(has_result(verdict_on(narrow), Result::inconclusive, "did not run"));
    EXPECT_TRUE(has_result(verdict_on(narrow, {}, {.suites = {"variance", "peaks"}}), Result::pass,
                           "all that was compared"));
    EXPECT_TRUE(has_result(verdict_on(narrow, {}, {.suites = {"timers"}}), Result::inconclusive));
}

TEST(UnsoundBaselines, OneThatLacksAGatingMetric) {
    for (const RawRun& before :
         {with_suites({"timers"}, recorded(0)), without_case("peaks/fp32", recorded(0))}) {
        EXPECT_TRUE(has_result(compare({judged(before)}, {judged(candidate())}, {}), Result::inconclusive));
    }
}

TEST(UnsoundBaselines, OneThatWasThrottledUnlessASoundOneStandsBesideIt) {
    const JudgedRun hot = judged(throttled(recorded(2)));
    EXPECT_TRUE(has_result(compare({hot}, {judged(candidate())}, {}), Result::inconclusive, "throttled"));
    EXPECT_TRUE(has_result(compare({hot, baseline().front()}, {judged(candidate())}, {}), Result::pass));
}

TEST(UnsoundBaselines, OneThatMixesDrivers) {
    const Side mixed{baseline().front(), judged(with_new_driver(recorded(2)))};
    EXPECT_TRUE(
        has_result(compare(mixed, {judged(candidate())}, {}), Result::inconclusive, "different drivers"));
}

TEST(AnUpgrade, NeedsTheDriverToHaveChanged) {
    EXPECT_TRUE(
        has_result(verdict_on(candidate(), {}, {.upgrade = true}), Result::inconclusive, "did not change"));
    EXPECT_TRUE(has_result(verdict_on(with_new_driver(candidate()), {}, {.upgrade = true}), Result::pass));
}

TEST(Disturbances, ExplainASmallSlowdownAndNotALargeOne) {
    for (const auto disturb : {on_a_busy_machine, under_a_quota}) {
        EXPECT_TRUE(has_result(verdict_on(disturb(slower("overheads/launch", 1.5))), Result::inconclusive,
                               "the candidate"));
        EXPECT_TRUE(fails_for(verdict_on(disturb(slower("overheads/launch", 12.5))), "overheads/launch"));
    }
    EXPECT_TRUE(fails_for(verdict_on(slower("overheads/launch", 1.5)), "overheads/launch"));
}

TEST(Disturbances, OfTheHostDoNotExplainAKernelOnTheCard) {
    const RawRun slow = slower("variance/fixed", 1.2);
    EXPECT_TRUE(fails_for(verdict_on(on_a_busy_machine(slow)), "variance/fixed/event"));
    EXPECT_TRUE(has_result(verdict_on(throttled(slow)), Result::inconclusive, "throttled"));
}

TEST(Disturbances, AHostThatIsSlowerAtItsOwnWorkExplainsAsMuch) {
    const auto verdict = [&](double build_factor, std::int64_t host_factor) {
        const RawRun after = with_suites({"overheads"}, slower("overheads/build/*", build_factor));
        return verdict_on(with_slower_host(host_factor, after), {}, {.suites = {"overheads"}});
    };
    EXPECT_TRUE(fails_for(verdict(2, 1), "overheads/build/cached"));
    EXPECT_TRUE(has_result(verdict(2, 2), Result::inconclusive, "plain code"));
    EXPECT_TRUE(fails_for(verdict(5, 2), "overheads/build/cached"));
}

TEST(Disturbances, DoNotTouchCorrectnessNorACandidateThatIsFastEnoughAnyway) {
    const Side before{judged(on_a_busy_machine(with_suites({"correctness"}, recorded(0))))};
    EXPECT_TRUE(has_result(compare(before, {judged(on_a_busy_machine(with_suites({"correctness"})))}, {}),
                           Result::pass));
    EXPECT_TRUE(has_result(verdict_on(on_a_busy_machine(candidate())), Result::pass));
}

TEST(Disturbances, DoNotTouchSidesThatAlternated) {
    const Side before{judged(on_a_busy_machine(with_suites({"variance"}, recorded(0))))};
    const auto verdict = [&](double factor) {
        return compare(before,
                       {judged(on_a_busy_machine(with_suites({"variance"}, slower("variance/*", factor))))},
                       {}, {.design = Design::interleaved});
    };
    EXPECT_TRUE(has_result(verdict(1), Result::pass));
    EXPECT_TRUE(fails_for(verdict(1.2), "variance/*"));
}

TEST(AnUndecidedComparison, PassesWithTheToleranceThatItsRemedyNames) {
    const Trial& first = *std::ranges::find_if(candidate().trials, [](const Trial& trial) {
        return is_case(candidate().manifest.jobs.at(trial.job), "peaks/fp32");
    });
    const auto in_one_process =
        std::ranges::count(first.samples | std::views::drop(first.warmup_samples), 0, &Sample::variant);
    const RawRun unsteady = slowed(candidate(), [&](const TimedWork& work) {
        return is_case(work.job, "peaks/fp32") && work.number < in_one_process ? 1.25 : 1;
    });
    const Judgement open = verdict_on(unsteady);
    ASSERT_TRUE(has_result(open, Result::inconclusive));
    std::smatch percent;
    ASSERT_TRUE(std::regex_search(open.changes.front().remedy, percent, std::regex("--tolerance ([0-9]+)")));
    EXPECT_TRUE(has_result(verdict_on(unsteady, {.tolerance = std::stod(percent[1]) / 100}), Result::pass));
    EXPECT_NE(verdict_on(unsteady, {.tolerance = (std::stod(percent[1]) - 2) / 100}).result, Result::pass);
}

TEST(AWaiver, ForSlowLaunchesDoesNotCoverACrash) {
    const Policy policy{.waivers = {{"overheads/*", "Launches are slower", "2100-01-01"}},
                        .today = "2027-01-01"};
    const RawRun slow = slower("overheads/launch", 2);
    EXPECT_TRUE(has_result(verdict_on(slow, policy), Result::pass, "waives"));
    const auto crash = [](Trial& trial) {
        trial = {.job = trial.job, .process = trial.process, .status = Status::crash};
    };
    EXPECT_TRUE(
        has_result(verdict_on(with_trials("overheads/objects", crash, slow), policy), Result::fail, "crash"));
}

TEST(AWaiver, ForWhatIsHealthyHereIsNoTypingMistake) {
    const auto unmatched = [](const std::string& id) {
        const Policy policy{.waivers = {{id, "Seen on other nodes", "2100-01-01"}}, .today = "2027-01-01"};
        return std::ranges::count(verdict_on(candidate(), policy).findings, "policy/unmatched", &Finding::id);
    };
    for (const char* id : {"correctness/integers/mul_hi", "correctness/float/sin", "timers/stamps/order",
                           "peaks/trials/hang"}) {
        EXPECT_EQ(unmatched(id), 0) << id;
    }
    EXPECT_EQ(unmatched("correctness/integer/mad_sat"), 1);
    EXPECT_EQ(unmatched("timers/stamps/ordre"), 1);
}

}  // namespace
}  // namespace tickproof::gate
