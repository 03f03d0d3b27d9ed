#include "runner/build_ahead.hpp"

#include <algorithm>
#include <atomic>

#include "judge/events/stamp_audit.hpp"
#include "model/parallel.hpp"
#include "runner/worker_process.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

// Of the first two rounds, as far as they can be planned before any trial.
Jobs slow_builds(const Manifest& manifest) {
    const Run unstarted{.manifest = manifest};
    const StampAudit audit = audit_stamps(unstarted);
    Jobs jobs;
    for (const int round : {0, main_round}) {
        for (const std::string& suite : manifest.plan.suites) {
            const Planning planning{round, find_profile(manifest.plan.profile),
                                    Readings(unstarted, suite, audit)};
            std::ranges::copy_if(find_suite(suite).plan(planning), std::back_inserter(jobs),
                                 &Job::slow_to_build);
        }
    }
    return jobs;
}

}  // namespace

void build_ahead(const Manifest& manifest, const Environment& environment) {
    // Each costs a context, and with four the slowest single build takes longest.
    constexpr std::size_t most_workers = 4;
    const Jobs jobs = slow_builds(manifest);
    const std::size_t workers = std::min({most_workers, jobs.size(), manifest.topology.cpus.size()});
    if (workers < 2) {
        return;
    }
    std::atomic<std::size_t> next = 0;
    in_parallel(workers, [&](std::size_t /*thread*/) {
        WorkerProcess worker(environment);
        for (std::size_t index = next++; index < jobs.size(); index = next++) {
            if (worker.ask({.job = jobs[index], .device = manifest.device}, manifest.plan.deadline_s).kind !=
                Reply::Kind::answered) {
                return;
            }
        }
    });
}

}  // namespace tickproof
