#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "judge/events/stamp_audit.hpp"
#include "stats/simulation.hpp"
#include "suite/suite.hpp"

namespace tickproof::simulation {

// One launch on the simulated device, which a test may slow down.
struct SimulatedLaunch {
    const Job& job;
    const Variant& variant;
    int process;
    std::size_t index;
    double now_ns;
    Random& random;
    double kernel_ns;
    double gap_ns = 1000;  // before it
};

// Follows a suite's own plan on a device where a step takes 1 ns and a launch 20 µs.
class SimulatedSeries {
public:
    using Effect = std::function<void(SimulatedLaunch&)>;

    explicit SimulatedSeries(
        const std::string& suite, const Effect& effect = [](SimulatedLaunch&) {})
        : suite_(find_suite(suite)) {
        audit.suites[suite].checked = 1;
        for (int round = 0; round < 3; ++round) {
            for (Job job : suite_.plan({round, find_profile("quick"), readings()})) {
                job.suite = suite;
                run.manifest.jobs.push_back(job);
                for (int process = 0; process < job.processes; ++process) {
                    add_trial(job, process, round == 0 ? [](SimulatedLaunch&) {} : effect);
                }
            }
        }
    }

    Findings judge() const { return suite_.judge(readings()); }

    Finding finding(const std::string& id) const {
        const Findings findings = judge();
        return findings.at(std::ranges::find(findings, id, &Finding::id) - findings.begin());
    }

    // Constant stamps, and an audit that noticed them.
    void break_event_timer() {
        audit.suites[suite_.name].faults[Fault::missing].events = 1;
        for (Trial& trial : run.trials) {
            for (Sample& sample : trial.samples) {
                sample.stamps = Stamps{.values = {0, 1, 2, 3, 3}};
            }
        }
    }

    Run run;
    StampAudit audit;

private:
    Readings readings() const { return {run, suite_.name, audit}; }

    void add_trial(const Job& job, int process, const Effect& effect) {
        const bool serial = job.timing.mode == Mode::serial;
        const std::int64_t launch_ns = serial ? 20'000 : 2000;
        Trial trial{.job = static_cast<int>(run.manifest.jobs.size()) - 1, .process = process};
        trial.warmup_samples = job.timing.warmup_blocks * job.timing.variants.size();
        std::int64_t now_ns = 0;
        for (std::size_t index = 0; index < job.timing.most_samples(); ++index) {
            const int variant_index = static_cast<int>(index % job.timing.variants.size());
            const Variant& variant = job.timing.variants[variant_index];
            const double kernel_ns = static_cast<double>(variant.size + 1000) * (1 + 0.005 * normal(random_));
            SimulatedLaunch launch{job,     variant,  process, index, static_cast<double>(now_ns),
                                   random_, kernel_ns};
            effect(launch);
            const std::int64_t begin_ns = now_ns + std::llround(launch.gap_ns);
            now_ns = begin_ns + launch_ns + std::llround(launch.kernel_ns);
            // As large as a real driver's stamps, which a double cannot hold.
            const std::uint64_t start = 1'800'000'000'000'000'000U + begin_ns;
            const std::uint64_t end = start + std::llround(launch.kernel_ns);
            trial.samples.push_back({.variant = variant_index,
                                     .batch = serial ? static_cast<int>(index) : 0,
                                     .host_begin_ns = begin_ns,
                                     .host_enqueued_ns = begin_ns,
                                     .host_end_ns = now_ns,
                                     .stamps = Stamps{.values = {start, start, start, end, end}}});
        }
        run.trials.push_back(std::move(trial));
    }

    const Suite& suite_;
    Random random_{1};
};

// Takes the trials away a few at a time. The ids must stay, and no value may be made up.
inline void expect_to_cope_with_absent_trials(SimulatedSeries series) {
    const std::size_t ids = series.judge().size();
    while (!series.run.trials.empty()) {
        series.run.trials.resize(series.run.trials.size() * 2 / 3);
        const Findings findings = series.judge();
        EXPECT_EQ(findings.size(), ids);
        for (const Finding& finding : findings) {
            EXPECT_TRUE(std::isfinite(finding.value.value_or(0))) << finding.id;
            EXPECT_FALSE(finding.summary.empty()) << finding.id;
            EXPECT_TRUE(!series.run.trials.empty() || finding.verdict == Grade::not_measured) << finding.id;
        }
    }
}

}  // namespace tickproof::simulation
