// From the readings of two runs to what a comparison says of their faults.

#include <gmock/gmock.h>

#include "compare/fault_changes.hpp"
#include "runs/judge/judge_run.hpp"
#include "support/simulated_run.hpp"

namespace tickproof::simulation {
namespace {

using RawRun = tickproof::Run;

Changes fault_changes(const RawRun& baseline, const RawRun& candidate) {
    return compare_faults({{"old", baseline.manifest, judge_run(baseline)}},
                          {{"new", candidate.manifest, judge_run(candidate)}});
}

Result result_of(const RawRun& baseline, const RawRun& candidate) {
    return decide({}, fault_changes(baseline, candidate), {});
}

enum class Inputs { fixed, random };

RawRun one_check(const std::string& name, Inputs inputs, Trial trial) {
    const Job job{.name = name, .fixed_inputs = inputs == Inputs::fixed, .suite = "correctness"};
    return {{.complete = true, .plan = {.suites = {"correctness"}}, .jobs = {job}}, {std::move(trial)}};
}

// From char to ulong.
RawRun mad_sat_by_type(const std::vector<std::int64_t>& wrong) {
    return one_check("integers", Inputs::fixed,
                     {.series = {{"cases/mad_sat", {4096}},
                                 {"wrong/mad_sat", {std::reduce(wrong.begin(), wrong.end())}},
                                 {"cases_by_type/mad_sat", std::vector<std::int64_t>(8, 512)},
                                 {"wrong_by_type/mad_sat", wrong}}});
}

RawRun mad_sat_at_random(std::int64_t wrong, const std::string& first_type = "long") {
    return one_check("integers", Inputs::random,
                     {.series = {{"cases/mad_sat", {4096}}, {"wrong/mad_sat", {wrong}}},
                      .labels = {{"example/mad_sat", first_type + " mad_sat(x, y, z) with x = 1"}}});
}

RawRun sine_off_by(double ulp, Inputs inputs) {
    return one_check("float", inputs,
                     {.series = {{"cases/sin", {256}}, {"error_micro_ulp/sin", {std::llround(ulp * 1e6)}}}});
}

TEST(KnownFaults, AWrongBuiltInExcusesOnlyItsTypeAndNoMoreCases) {
    const RawRun known = mad_sat_by_type({0, 0, 0, 0, 0, 0, 34, 0});
    EXPECT_EQ(result_of(known, known), Result::pass);
    EXPECT_EQ(result_of(known, mad_sat_by_type({0, 0, 0, 0, 0, 0, 20, 0})), Result::pass);
    EXPECT_EQ(result_of(known, mad_sat_by_type({0, 0, 0, 0, 0, 0, 35, 0})), Result::fail);
    EXPECT_EQ(result_of(known, mad_sat_by_type(std::vector<std::int64_t>(8, 512))), Result::fail);
    const Change moved = fault_changes(known, mad_sat_by_type({0, 0, 0, 0, 0, 0, 0, 1})).at(0);
    EXPECT_TRUE(moved.fails());
    EXPECT_THAT(moved.summary, testing::StartsWith("New fault for ulong: "));
    EXPECT_EQ(fault_changes(known, mad_sat_by_type(std::vector<std::int64_t>(8))).at(0).outcome,
              Outcome::better);
}

TEST(KnownFaults, RandomInputsGetTheirSamplingNoiseAndNoMore) {
    const RawRun known = mad_sat_at_random(34);
    EXPECT_EQ(result_of(known, mad_sat_at_random(45)), Result::pass);
    EXPECT_EQ(result_of(known, mad_sat_by_type({0, 0, 0, 0, 0, 0, 45, 0})), Result::pass);
    EXPECT_EQ(result_of(known, mad_sat_at_random(4096)), Result::fail);
    EXPECT_EQ(result_of(known, mad_sat_at_random(34, "int")), Result::fail);
    // The baseline names only its first wrong type.
    EXPECT_EQ(result_of(known, mad_sat_by_type({0, 0, 0, 0, 0, 0, 17, 17})), Result::inconclusive);
    EXPECT_EQ(result_of(mad_sat_at_random(0), mad_sat_at_random(1)), Result::inconclusive);
    EXPECT_EQ(result_of(mad_sat_at_random(0), known), Result::fail);
    EXPECT_EQ(fault_changes(mad_sat_at_random(1), mad_sat_at_random(0)).at(0).outcome, Outcome::missing);
}

TEST(KnownFaults, AnErrorInUlpExcusesNoLargerOne) {
    const auto result = [](double before, double after, Inputs inputs) {
        return result_of(sine_off_by(before, inputs), sine_off_by(after, inputs));
    };
    EXPECT_EQ(result(4.2, 4.2, Inputs::fixed), Result::pass);
    EXPECT_EQ(result(4.2, 5, Inputs::fixed), Result::fail);
    EXPECT_EQ(result(3.9, 4.2, Inputs::fixed), Result::fail);
    EXPECT_EQ(result(4.2, 1e9, Inputs::fixed), Result::fail);
    EXPECT_EQ(result(4.2, 5, Inputs::random), Result::pass);
    EXPECT_EQ(result(3.9, 4.2, Inputs::random), Result::inconclusive);
    EXPECT_EQ(result(4.2, 1e9, Inputs::random), Result::fail);
    EXPECT_EQ(result(1, 1e9, Inputs::random), Result::fail);
}

TEST(KnownFaults, ABaselineThatLackedTheCheckBlamesNobodyAndCuresNothing) {
    const RawRun wrong = sine_off_by(1e9, Inputs::fixed);
    const RawRun without_sine =
        one_check("float", Inputs::fixed, {.series = {{"cases/cos", {256}}, {"error_micro_ulp/cos", {0}}}});
    for (const RawRun& unchecked :
         {without_sine, one_check("float", Inputs::fixed, {.status = Status::error})}) {
        EXPECT_EQ(result_of(unchecked, wrong), Result::inconclusive);
        EXPECT_EQ(fault_changes(wrong, unchecked).at(0).outcome, Outcome::missing);
    }
}

const RawRun& sound_run() {
    static const RawRun run = simulate_run({"timers", "queueing"});
    return run;
}

bool is_case(const RawRun& run, const Trial& trial, const std::string& prefix) {
    const Job& job = run.manifest.jobs.at(trial.job);
    return (job.suite + "/" + job.name).starts_with(prefix);
}

// Leaves a stamp out of every `every`th event of the cases, up to `most` events.
RawRun with_missing_stamps(const std::string& prefix, int every = 1, int most = INT_MAX) {
    RawRun run = sound_run();
    int seen = 0;
    for (Trial& trial : run.trials) {
        for (Sample& sample : trial.samples) {
            if (is_case(run, trial, prefix) && sample.stamps && ++seen % every == 0 && most-- > 0) {
                (*sample.stamps)[Stamp::submit].reset();
            }
        }
    }
    return run;
}

TEST(KnownFaults, ATimerFaultMayNotSpreadOrGrow) {
    const RawRun in_one_suite = with_missing_stamps("queueing/", 50);
    EXPECT_EQ(result_of(in_one_suite, with_missing_stamps("queueing/", 40)), Result::pass);
    EXPECT_EQ(result_of(in_one_suite, with_missing_stamps("", 50)), Result::fail);
    EXPECT_EQ(result_of(in_one_suite, with_missing_stamps("queueing/")), Result::fail);
    const RawRun in_maps = with_missing_stamps("timers/map/");
    EXPECT_EQ(result_of(in_maps, in_maps), Result::pass);
    const Change moved = fault_changes(in_maps, with_missing_stamps("timers/copy/")).at(0);
    EXPECT_TRUE(moved.fails());
    EXPECT_THAT(moved.summary, testing::StartsWith("New fault in copy commands: "));
    EXPECT_EQ(fault_changes(in_maps, sound_run()).at(0).outcome, Outcome::better);
}

TEST(KnownFaults, ARareTimerFaultIsKnownInAnySuiteAndIsNotCuredByOneCleanRun) {
    const RawRun once = with_missing_stamps("timers/copy/", 9, 1);
    EXPECT_EQ(result_of(once, with_missing_stamps("queueing/", 9, 2)), Result::pass);
    EXPECT_EQ(result_of(once, with_missing_stamps("queueing/")), Result::fail);
    EXPECT_EQ(result_of(sound_run(), once), Result::fail);
    EXPECT_EQ(fault_changes(once, sound_run()).at(0).outcome, Outcome::missing);
}

RawRun with_status(const std::string& prefix, Status status, RawRun run = sound_run()) {
    for (Trial& trial : run.trials) {
        if (is_case(run, trial, prefix)) {
            trial = {.job = trial.job, .process = trial.process, .status = status};
        }
    }
    return run;
}

// As the supervisor leaves it: one trial hangs, and the rest of the form is skipped.
RawRun with_hang(const std::string& form_prefix, const std::string& first_case, RawRun run = sound_run()) {
    run = with_status(form_prefix, Status::skipped, std::move(run));
    std::ranges::find_if(run.trials, [&](const Trial& trial) {
        return is_case(run, trial, first_case);
    })->status = Status::hang;
    return run;
}

TEST(KnownFaults, AHangIsKnownWhicheverCaseOfItsFormComesFirst) {
    const RawRun known = with_hang("timers/map/", "timers/map/small");
    EXPECT_EQ(result_of(known, with_hang("timers/map/", "timers/map/large")), Result::pass);
    EXPECT_EQ(result_of(known, with_hang("timers/copy/", "timers/copy/small")), Result::fail);

    RawRun shared = sound_run();
    std::ranges::find(shared.manifest.jobs, "map/large", &Job::name)->suite = "queueing";
    const Changes across_suites = fault_changes(
        with_hang("timers/map/", "timers/map/", with_status("queueing/map/", Status::skipped, shared)),
        with_hang("queueing/map/", "queueing/map/", with_status("timers/map/", Status::skipped, shared)));
    ASSERT_EQ(across_suites.size(), 1);
    EXPECT_EQ(across_suites[0].outcome, Outcome::same);
}

TEST(KnownFaults, ACaseThatTheBaselineDidNotRunLeavesItsFaultsUndecided) {
    const RawRun crashing = with_status("timers/copy/large", Status::crash);
    const RawRun unstamped = with_missing_stamps("timers/copy/large");
    for (const RawRun* faulty : {&crashing, &unstamped}) {
        EXPECT_EQ(result_of(sound_run(), *faulty), Result::fail);
        EXPECT_EQ(fault_changes(*faulty, sound_run()).at(0).outcome, Outcome::better);
        for (const Status status : {Status::error, Status::skipped}) {
            const RawRun unchecked = with_status("timers/copy/large", status);
            EXPECT_EQ(result_of(unchecked, *faulty), Result::inconclusive);
            EXPECT_EQ(fault_changes(*faulty, unchecked).at(0).outcome, Outcome::missing);
        }
    }
}

// One crash before the first trial of each case, which then runs well in the next worker.
RawRun with_sporadic_crashes(const std::vector<std::string>& cases) {
    RawRun run = sound_run();
    for (const std::string& name : cases) {
        const auto retry =
            std::ranges::find_if(run.trials, [&](const Trial& trial) { return is_case(run, trial, name); });
        run.trials.insert(retry, Trial{.job = retry->job, .status = Status::crash});
    }
    return run;
}

TEST(KnownFaults, ACrashThatMeetsAnyCaseExcusesOnlyOthersLikeIt) {
    const RawRun known = with_sporadic_crashes({"timers/map/", "timers/read/"});
    const RawRun elsewhere = with_sporadic_crashes({"timers/copy/", "queueing/depth/"});
    EXPECT_EQ(result_of(sound_run(), elsewhere), Result::fail);
    EXPECT_EQ(result_of(known, elsewhere), Result::pass);
    EXPECT_EQ(result_of(with_sporadic_crashes({"timers/map/"}), elsewhere), Result::inconclusive);
    EXPECT_EQ(result_of(known, with_status("timers/copy/", Status::crash)), Result::fail);
    EXPECT_EQ(result_of(with_status("timers/map/", Status::crash), elsewhere), Result::fail);
}

TEST(KnownFaults, AFindingThatIsItsOwnScopeMayNotGrowEither) {
    const auto counting = [](double slope) {
        return Side{
            {.judgement = {.findings = {{.id = "a/count", .fault = Fault::miscount, .value = slope}}}}};
    };
    const Side unmeasured{{.judgement = {.findings = {not_measured("a/count", "No PMU.")}}}};
    EXPECT_EQ(compare_faults(counting(1.5), counting(1.6)).at(0).outcome, Outcome::same);
    EXPECT_EQ(compare_faults(counting(1.5), counting(100)).at(0).outcome, Outcome::appeared);
    EXPECT_EQ(compare_faults(unmeasured, counting(2)).at(0).outcome, Outcome::inconclusive);
    EXPECT_EQ(compare_faults(counting(2), unmeasured).at(0).outcome, Outcome::missing);
}

}  // namespace
}  // namespace tickproof::simulation
