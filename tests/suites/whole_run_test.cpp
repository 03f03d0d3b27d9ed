#include <gtest/gtest.h>

#include <set>

#include "model/units.hpp"
#include "runs/judge/judge_run.hpp"
#include "support/simulated_run.hpp"

namespace tickproof::simulation {
namespace {

Finding finding_in(const Judgement& judgement, const std::string& id) {
    const Findings& findings = judgement.findings;
    return findings.at(std::ranges::find(findings, id, &Finding::id) - findings.begin());
}

TEST(Timers, FindThePlantedBiasTickAndFloorByEitherMethod) {
    for (const SimulatedDevice device :
         {SimulatedDevice{},
          {.clock = {.tick_ns = 83.333, .rate = 1.00005}, .bias_ns = 1500, .own_clock = false}}) {
        const Judgement judgement = judge_run(simulate_run({"timers"}, device));
        const auto value = [&](const std::string& id) {
            return finding_in(judgement, "timers/" + id).value.value_or(NAN);
        };
        EXPECT_EQ(judgement.result, Result::pass) << judgement.headline;
        EXPECT_NEAR(value("event/tick"), device.clock.tick_ns, 0.5);
        EXPECT_NEAR(value("event/bias"), device.bias_ns, device.clock.tick_ns);
        EXPECT_NEAR(value("event/copy/bias"), device.bias_ns, device.clock.tick_ns);
        EXPECT_NEAR(value("event/marker/around"), device.bias_ns + 200, 150);
        EXPECT_NEAR(value("host/bias"), device.bias_ns + device.launch_ns, 300);
        EXPECT_NEAR(value("event/floor"), 100 * device.bias_ns, 10 * device.bias_ns);
        EXPECT_LT(value("event/floor_corrected"), 10 * device.bias_ns);
        EXPECT_NEAR(value("event/rate"), device.clock.rate, 1e-4);
        EXPECT_EQ(finding_in(judgement, "timers/event/bias_agreement").verdict,
                  device.own_clock ? Grade::trusted : Grade::not_measured);
    }
}

TEST(Timers, SayWhenTheKernelThatReadsTheClockDidNotBuild) {
    tickproof::Run run = simulate_run({"timers"}, {.own_clock = false});
    const auto own_bias = [&] { return finding_in(judge_run(run), "timers/event/bias_own_clock"); };
    EXPECT_FALSE(own_bias().details.contains("build_log"));

    const std::string log = "error: needs target feature s-memrealtime";
    for (Trial& trial : run.trials) {
        trial.labels["own_clock"] = log;
    }
    const Finding lost = own_bias();
    EXPECT_EQ(lost.verdict, Grade::not_measured);
    EXPECT_NE(lost.summary.find("did not build"), std::string::npos) << lost.summary;
    EXPECT_EQ(lost.details.at("build_log"), Detail(log));
}

TEST(Timers, OpenWithTheErrorToExpectOfAShortKernel) {
    const auto opening = [](const SimulatedDevice& device) {
        return judge_run(simulate_run({"timers"}, device)).findings.front().figures.at(1);
    };
    const Figure biased = opening({.bias_ns = 4000});
    EXPECT_TRUE(biased.lead);
    EXPECT_NE(biased.title.find("By event time: no, unless its bias is subtracted."), std::string::npos);
    const auto& table = std::get<Table>(biased.body);
    EXPECT_EQ(table.columns.at(3), "20 µs");
    EXPECT_EQ(table.rows.at(0).at(3), "20%");
    EXPECT_NE(opening({.bias_ns = 300}).title.find("By event time: yes."), std::string::npos);
    EXPECT_NE(opening({.clock = {.rate = 1.02}}).title.find("By event time: no, it is faulty."),
              std::string::npos);
}

TEST(Timers, AnswerOnTheFirstScreenAndWarnOnlyThroughTheBias) {
    const Judgement judgement = judge_run(simulate_run({"timers"}, {.bias_ns = 4000}));
    const Answer& answer = judgement.answers.at(0);
    EXPECT_EQ(answer.section, "timers");
    EXPECT_TRUE(answer.reply.starts_with("By event time, a 20 µs kernel is off by 20%")) << answer.reply;
    const Finding floor = finding_in(judgement, "timers/event/floor");
    EXPECT_EQ(answer.rows.at(0).at(1), show_time(floor.value.value()));
    EXPECT_EQ(floor.verdict, Grade::trusted);
    EXPECT_EQ(finding_in(judgement, "timers/event/bias").verdict, Grade::limited);
    EXPECT_NE(judgement.headline.find(floor.headline), std::string::npos);
    EXPECT_EQ(judgement.short_headline, "No fault found.");
}

TEST(Timers, AFaultyEventTimerStaysInTheHeadlineAndTheAnswerNamesTheOther) {
    const Judgement judgement = judge_run(simulate_run({"timers"}, {.clock = {.rate = 1.02}}));
    const Answer& answer = judgement.answers.at(0);
    EXPECT_TRUE(answer.reply.starts_with("Use host time")) << answer.reply;
    EXPECT_EQ(answer.rows.at(0).at(1), "faulty");
    EXPECT_TRUE(answer.summary.starts_with("Found a clock at the wrong rate")) << answer.summary;
    EXPECT_TRUE(judgement.short_headline.ends_with("the event timer is untrusted."))
        << judgement.short_headline;
}

TEST(Queueing, ModesWithinEachOthersNoiseTie) {
    tickproof::Run run = simulate_run({"queueing"});
    // Each process has a launch cost of its own, which dwarfs what the modes differ by.
    for (Trial& trial : run.trials) {
        for (Sample& sample : trial.samples) {
            sample.host_end_ns += trial.process % 3 * 200 * microsecond;
        }
    }
    const Finding best = finding_in(judge_run(run), "queueing/best_mode");
    EXPECT_GT(best.number("tied").value(), 0);
    EXPECT_TRUE(best.summary.starts_with("No one mode is the fastest")) << best.summary;
}

TEST(Timers, AnEventThatCoversHalfATransferIsNeverReadWithinTenPercent) {
    tickproof::Run run = simulate_run({"timers"});
    for (Trial& trial : run.trials) {
        if (run.manifest.jobs[trial.job].name.starts_with("copy/")) {
            for (Sample& sample : trial.samples) {
                Stamps& stamps = *sample.stamps;
                *stamps[Stamp::start] += (*stamps[Stamp::end] - *stamps[Stamp::start]) / 64 * 32;
            }
        }
    }
    const Judgement judgement = judge_run(run);
    EXPECT_NEAR(finding_in(judgement, "timers/event/copy/rate").value.value(), 0.5, 0.01);
    EXPECT_FALSE(finding_in(judgement, "timers/event/copy/floor").details.contains("within_10_percent_ns"));
    EXPECT_TRUE(finding_in(judgement, "timers/host/copy/floor").value);
    EXPECT_TRUE(finding_in(judgement, "timers/event/fill/floor").value);
}

Judgement judge_without_queued_stamps(const std::string& job_prefix, std::int64_t largest_size) {
    tickproof::Run run = simulate_run({"timers"});
    for (Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs[trial.job];
        for (Sample& sample : trial.samples) {
            if (job.name.starts_with(job_prefix) &&
                job.timing.variants[sample.variant].size <= largest_size) {
                (*sample.stamps)[Stamp::queued] = 0;
            }
        }
    }
    return judge_run(run);
}

TEST(Timers, MarkersThatLackAStampFailTheRunAndSpareOtherCommands) {
    const Judgement judgement = judge_without_queued_stamps("marker/", 0);
    EXPECT_EQ(judgement.result, Result::fail);
    EXPECT_EQ(finding_in(judgement, "timers/markers/missing").fault, Fault::missing);
    EXPECT_EQ(finding_in(judgement, "timers/event/marker/bias").verdict, Grade::untrusted);
    EXPECT_EQ(finding_in(judgement, "timers/event/marker/around").verdict, Grade::untrusted);
    EXPECT_NEAR(finding_in(judgement, "timers/event/bias").value.value(), SimulatedDevice{}.bias_ns, 50);
}

TEST(Timers, AKernelBetweenMarkersThatLacksAStampSpoilsTheTimer) {
    const Judgement judgement = judge_without_queued_stamps("marker/around", INT64_MAX);
    EXPECT_EQ(finding_in(judgement, "timers/stamps/missing").fault, Fault::missing);
    EXPECT_EQ(finding_in(judgement, "timers/event/bias").verdict, Grade::untrusted);
    // Under the same id as ever, or a comparison would call it cured.
    EXPECT_EQ(finding_in(judgement, "timers/markers/missing").fault, Fault::missing);
}

TEST(Timers, AFastClockFailsTheRunAndLeavesHostTime) {
    const Judgement judgement = judge_run(simulate_run({"timers"}, {.clock = {.rate = 1.02}}));
    EXPECT_EQ(judgement.result, Result::fail);
    EXPECT_EQ(finding_in(judgement, "timers/stamps/scale").fault, Fault::scale);
    EXPECT_EQ(finding_in(judgement, "timers/event/bias").verdict, Grade::untrusted);
    EXPECT_NEAR(finding_in(judgement, "timers/host/bias").value.value(), 14'000, 300);
}

TEST(Queueing, AnHonestDeviceIsBelievedInEveryMode) {
    const Judgement judgement = judge_run(simulate_run({"queueing"}));
    EXPECT_EQ(judgement.result, Result::pass) << judgement.headline;
    for (const std::string id : {"neighbour", "under_floor", "best_mode", "standard"}) {
        EXPECT_EQ(finding_in(judgement, "queueing/" + id).verdict, Grade::trusted) << id;
    }
    EXPECT_NEAR(finding_in(judgement, "queueing/floor").value.value(), 1925, 25)
        << "2,000 GB/s, less a launch's bias";
}

TEST(Queueing, TimeCreditedToANeighbourIsNamedAndSparesSerialTimings) {
    const Judgement judgement = judge_run(simulate_run({"queueing"}, {.credit = 0.95}));
    EXPECT_EQ(judgement.result, Result::fail);
    EXPECT_EQ(finding_in(judgement, "queueing/neighbour").verdict, Grade::untrusted);
    EXPECT_EQ(finding_in(judgement, "queueing/batched/single").verdict, Grade::limited);
    EXPECT_EQ(finding_in(judgement, "queueing/serial/single").verdict, Grade::trusted);
}

TEST(Judge, AnyPartOfAHealthyRunIsInconclusiveAndInventsNoValue) {
    const tickproof::Run whole = simulate_run({"timers", "queueing"});
    Random random(1);
    for (int attempt = 0; attempt < 40; ++attempt) {
        tickproof::Run part{whole.manifest};
        part.manifest.complete = false;
        const double share = std::pow(attempt / 40.0, 3);
        std::ranges::copy_if(whole.trials, std::back_inserter(part.trials),
                             [&](const Trial&) { return uniform(random) < share; });
        const Judgement judgement = judge_run(part);
        EXPECT_EQ(judgement.result, Result::inconclusive) << judgement.headline;
        std::set<std::string> ids;
        for (const Finding& finding : judgement.findings) {
            EXPECT_TRUE(ids.insert(finding.id).second) << finding.id;
            EXPECT_TRUE(std::isfinite(finding.value.value_or(0))) << finding.id;
            EXPECT_EQ(finding.summary.find("nan"), std::string::npos) << finding.summary;
            EXPECT_TRUE(!part.trials.empty() || finding.verdict == Grade::not_measured) << finding.id;
        }
    }
}

TEST(Judge, AFaultOutranksAnIncompleteRunAndAFailedTrialNeverPasses) {
    tickproof::Run run = simulate_run({"queueing"});
    run.trials.back().status = Status::error;
    EXPECT_EQ(judge_run(run).result, Result::inconclusive);
    run.manifest.complete = false;
    for (const Status status : {Status::crash, Status::hang, Status::wrong_answer}) {
        run.trials.back().status = status;
        EXPECT_EQ(judge_run(run).result, Result::fail);
    }
}

TEST(Judge, ACompleteRunThatMeasuredNothingDoesNotPass) {
    tickproof::Run run = simulate_run({"queueing"});
    for (const Status status : {Status::unsupported, Status::timeout}) {
        for (Trial& trial : run.trials) {
            trial = {.job = trial.job, .status = status, .output = "a driver's warning"};
        }
        EXPECT_EQ(judge_run(run).result, Result::inconclusive);
    }
}

}  // namespace
}  // namespace tickproof::simulation
