#pragma once

// A whole run, made by following suites' own plans on a device whose truth is known.

#include <algorithm>
#include <numeric>

#include "judge/events/stamp_audit.hpp"
#include "stats/simulation.hpp"
#include "suite/suite.hpp"
#include "support/simulated_clock.hpp"

namespace tickproof::simulation {

struct SimulatedDevice {
    SimulatedClock clock;
    double bias_ns = 4000;      // inside every event, beside the work
    double launch_ns = 10'000;  // outside it, and inside the host's bracket
    bool own_clock = true;
    double credit = 0;  // the share of a batch's first command that is booked to the second
};

class SimulatedProcess {
public:
    SimulatedProcess(const SimulatedDevice& device, int number)
        : device_(device), number_(number), random_(number) {}

    Trial run(const Job& job, int index) {
        const Timing& timing = job.timing;
        Trial trial{.job = index,
                    .process = number_,
                    .context_age_ns = std::llround(now_ns_),
                    .warmup_samples = timing.warmup_blocks * timing.variants.size(),
                    .work = job.workload.name == "gain" ? "gain" : ""};
        const std::size_t depth = timing.mode == Mode::serial ? 1 : timing.depth;
        std::vector<int> order(timing.variants.size());
        std::iota(order.begin(), order.end(), 0);
        for (std::size_t at = 0; at < timing.most_samples(); ++at) {
            if (timing.shuffled && at % order.size() == 0) {
                shuffle(order, random_);
            }
            trial.samples.push_back({.variant = order[at % order.size()],
                                     .batch = static_cast<int>(at / depth),
                                     .queue = timing.queue_of(at)});
        }
        for (std::size_t at = 0; at < trial.samples.size(); at += depth) {
            run_batch(job, std::span(trial.samples).subspan(at, std::min(depth, trial.samples.size() - at)));
        }
        return trial;
    }

private:
    double jitter_ns() { return 200 * uniform(random_); }

    void run_batch(const Job& job, std::span<Sample> batch) {
        const double unit_ns = job.workload.name == "chain" ? 1 : 0.004;
        const SimulatedClock& clock = device_.clock;
        double busy_until_ns = now_ns_ + device_.launch_ns;
        double credited_ns = 0;
        for (Sample& sample : batch) {
            const Variant& variant = job.timing.variants[sample.variant];
            const double work_ns =
                unit_ns * static_cast<double>(variant.kind == VariantKind::reference ? 1 : variant.size);
            const double start_ns = busy_until_ns + jitter_ns();
            busy_until_ns = start_ns + device_.bias_ns + work_ns + 10 * normal(random_);
            const double owed_ns = &sample == batch.data() && batch.size() > 1 ? device_.credit * work_ns : 0;
            sample.host_begin_ns = std::llround(now_ns_);
            sample.host_enqueued_ns = std::llround(now_ns_ += 500 + jitter_ns());
            if (variant.profiling) {
                sample.stamps = Stamps{{clock.at(now_ns_), clock.at(now_ns_),
                                        clock.at(start_ns - credited_ns), clock.at(busy_until_ns - owed_ns)}};
            }
            if (device_.own_clock &&
                (variant.kind == VariantKind::reference || job.workload.as<workload::Chain>().own_clock)) {
                const SimulatedClock cycles{.tick_ns = 1, .rate = 1.5};
                sample.own_clock = OwnClock{cycles.at(start_ns), cycles.at(start_ns + work_ns)};
            }
            credited_ns = owed_ns;
        }
        // Now and then the host is late to wake.
        now_ns_ = busy_until_ns + (uniform(random_) < 0.02 ? 1e6 * uniform(random_) : 0);
        for (Sample& sample : batch) {
            sample.host_end_ns = std::llround(now_ns_);
        }
        now_ns_ += 1000 + jitter_ns();
    }

    SimulatedDevice device_;
    int number_;
    Random random_;
    double now_ns_ = 1e6;
};

// The calibrating round and the main round of the quick profile.
inline Run simulate_run(const std::vector<std::string>& suites, const SimulatedDevice& device = {}) {
    Run run{{.complete = true,
             .plan = {.suites = suites},
             .device = {.kind = DeviceKind::gpu,
                        .newest_c = "3.0",
                        .memory_bytes = 16 * gibibyte,
                        .max_buffer_bytes = 4 * gibibyte,
                        .claimed_tick_ns = 1}}};
    const Profile& profile = find_profile("quick");
    Jobs& jobs = run.manifest.jobs;
    for (const int round : {0, 1}) {
        const int first = static_cast<int>(jobs.size());
        const StampAudit audit = audit_stamps(run);
        for (const std::string& suite : suites) {
            for (const Job& job : find_suite(suite).plan({round, profile, Readings(run, suite, audit)})) {
                jobs.emplace_back(job).suite = suite;
            }
        }
        for (int worker = 0; worker < profile.processes; ++worker) {
            SimulatedProcess process(device, round * profile.processes + worker);
            for (int index = first; index < std::ssize(jobs); ++index) {
                if (worker < jobs[index].processes) {
                    run.trials.push_back(process.run(jobs[index], index));
                }
            }
        }
    }
    run.manifest.trials = run.trials.size();
    return run;
}

}  // namespace tickproof::simulation
