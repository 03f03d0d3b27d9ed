#include "suites/user/user.hpp"

#include <gtest/gtest.h>

#include "stats/random.hpp"
#include "support/simulated_run.hpp"

namespace tickproof::suites::user {
namespace {

// The simulated device takes 4 ps for each unit of size.
constexpr int size_of_1_us = 250'000;
constexpr int size_of_10_us = 2'500'000;

struct Scene {
    simulation::SimulatedDevice device;
    double bias_step_ns = 0;   // from each process to the next
    double chain_step_ns = 0;  // the same, but seen by the chain alone
    bool with_chain = true;
    double warm_extra_ns = 0;  // more bias while the kernel is timed than while the chain runs alone
    double cold_step_ns = 0;   // more time with cold caches, from each process to the next
};

// The launches of the first `variants` variants.
void lengthen(Trial& trial, double by_ns, std::size_t variants) {
    for (Sample& sample : trial.samples) {
        if (std::cmp_less(sample.variant, variants)) {
            *(*sample.stamps)[Stamp::end] += std::llround(by_ns);
            sample.host_end_ns += std::llround(by_ns);
        }
    }
}

std::map<std::string, Finding> judge_scene(const Scene& scene) {
    std::vector<workload::UserKernel> points;
    for (const int size : {size_of_1_us, size_of_10_us}) {
        points.push_back({.point = std::to_string(size), .axes = {"size"}, .values = {std::to_string(size)}});
    }
    Run run;
    run.manifest.jobs = plan_points(points, {main_round, find_profile("quick"), Readings(run, "user", {})});
    for (int process = 0; process < run.manifest.jobs.front().processes; ++process) {
        simulation::SimulatedDevice device = scene.device;
        device.bias_ns += scene.bias_step_ns * process;
        simulation::SimulatedProcess worker(device, process);
        int index = 0;
        for (Job& job : run.manifest.jobs) {
            job.suite = "user";
            Trial trial = worker.run(job, index++);
            trial.labels["verified"] = "yes";
            if (job.name.ends_with("/warm")) {
                lengthen(trial, scene.warm_extra_ns, job.timing.variants.size());
            } else if (job.name.ends_with("/cold")) {
                lengthen(trial, scene.cold_step_ns * process, 1);
            } else if (job.workload.name == "chain") {
                for (Sample& sample : trial.samples) {
                    *(*sample.stamps)[Stamp::end] -= std::llround(scene.chain_step_ns * process);
                }
                trial.status = scene.with_chain ? Status::ok : Status::error;
            }
            run.trials.push_back(std::move(trial));
        }
    }
    const StampAudit audit = audit_stamps(run);
    std::map<std::string, Finding> by_id;
    for (const Finding& finding : find_suite("user").judge(Readings(run, "user", audit))) {
        by_id[finding.id] = finding;
    }
    return by_id;
}

// What the correction cannot know: a tick of the timer, and where the kernel's last writes land.
constexpr double own_error_ns = 32 + 120;

double width_of(const Finding& finding) {
    return finding.interval.value()[1] - finding.interval.value()[0];
}

TEST(UserKernel, EachProcessRemovesItsOwnBias) {
    for (const bool own_clock : {true, false}) {
        const auto found = judge_scene({.device = {.own_clock = own_clock}, .bias_step_ns = 500});
        const Finding& corrected = found.at("2500000/warm/corrected");
        EXPECT_NEAR(found.at("2500000/warm/raw").value.value(), 15'000, 30);
        EXPECT_NEAR(corrected.value.value(), 10'000, 30);
        EXPECT_GT(width_of(found.at("2500000/warm/raw")), 1900);
        EXPECT_NEAR(width_of(corrected), 2 * (own_error_ns + 10), 10);
        EXPECT_EQ(corrected.verdict, own_clock ? Grade::trusted : Grade::limited) << corrected.summary;
        EXPECT_EQ(corrected.details.contains("rough_bias"), !own_clock);
    }
}

TEST(UserKernel, ASmallBiasMayBeLearntApart) {
    const Finding apart =
        judge_scene({.device = {.bias_ns = 1000, .own_clock = false}}).at("2500000/warm/corrected");
    EXPECT_EQ(apart.verdict, Grade::trusted) << apart.summary;
    EXPECT_NE(apart.method, judge_scene({}).at("2500000/warm/corrected").method);
}

TEST(UserKernel, ReferenceLaunchesFollowABiasThatDrifts) {
    for (const bool own_clock : {true, false}) {
        const auto found = judge_scene({.device = {.own_clock = own_clock}, .warm_extra_ns = 800});
        const Finding& corrected = found.at("2500000/warm/corrected");
        EXPECT_NEAR(corrected.value.value(), own_clock ? 10'000 : 10'800, 30);
        EXPECT_EQ(corrected.details.at("paired"), Detail(own_clock));
    }
}

TEST(UserKernel, AnUnsteadyBiasWidensTheInterval) {
    const auto found = judge_scene({.device = {.own_clock = false}, .chain_step_ns = 400});
    const Finding& corrected = found.at("2500000/warm/corrected");
    EXPECT_GT(width_of(corrected), 10 * width_of(found.at("2500000/warm/raw")));
    EXPECT_TRUE(corrected.details.contains("noisy"));
}

TEST(UserKernel, TheTableSaysWhenOnlyTheColdTimeIsNoisy) {
    const auto notes = [](const Scene& scene) {
        return std::get<Table>(judge_scene(scene).at("table").figures.at(0).body).rows.at(1).back();
    };
    EXPECT_TRUE(notes({.cold_step_ns = 900}).ends_with("cold noisy"));
    EXPECT_EQ(notes({}).find("noisy"), std::string::npos);
}

TEST(UserKernel, AKernelShorterThanTheBiasIsTooShort) {
    const auto found = judge_scene({});
    EXPECT_TRUE(found.at("250000/warm/corrected").details.contains("too_short"));
    EXPECT_EQ(found.at("250000/warm/corrected").verdict, Grade::limited);
    EXPECT_FALSE(found.at("2500000/warm/corrected").details.contains("too_short"));
}

TEST(UserKernel, WithoutABiasNothingIsCorrected) {
    const auto found = judge_scene({.device = {.own_clock = false}, .with_chain = false});
    EXPECT_EQ(found.at("2500000/warm/corrected").verdict, Grade::not_measured);
    EXPECT_EQ(found.at("2500000/warm/raw").verdict, Grade::limited);
}

TEST(UserKernel, ATimeBelowZeroBecomesAnUpperBound) {
    const auto found = judge_scene({.device = {.own_clock = false}, .warm_extra_ns = -1400});
    const Finding& corrected = found.at("250000/warm/corrected");
    EXPECT_EQ(corrected.value, 0);
    EXPECT_EQ(corrected.interval.value()[0], 0);
    EXPECT_NEAR(std::get<double>(corrected.details.at("upper_bound")), 400 + own_error_ns, 60);
    EXPECT_NE(corrected.summary.find("takes under 5"), std::string::npos) << corrected.summary;
    EXPECT_FALSE(found.at("2500000/warm/corrected").details.contains("upper_bound"));
}

// Stopping once an interval is narrow favours those that are narrow by luck.
TEST(Precision, StopsOnIntervalsThatStillHoldTheTruth) {
    constexpr int tries = 2000;
    Random random(1);
    for (const double precision : {3.0, 1.0, 0.6, 0.3}) {
        int held = 0;
        for (int attempt = 0; attempt < tries; ++attempt) {
            std::vector<double> times;
            for (int more = 5; more > 0; more = more_processes(estimate_positive(times), precision / 100)) {
                std::generate_n(std::back_inserter(times), more,
                                [&] { return std::lognormal_distribution(0.0, 0.01)(random); });
            }
            const auto [low, high] = estimate_positive(times).interval.value();
            EXPECT_LE(high - low, 2.1 * precision / 100);
            held += low <= 1 && 1 <= high ? 1 : 0;
        }
        EXPECT_GE(held, 0.91 * tries) << precision;
    }
}

}  // namespace
}  // namespace tickproof::suites::user
