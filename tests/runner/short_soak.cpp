// Measures the cases that only the long profiles have, at a length that a test can afford.
// Usage: short_soak FOLDER timers|queueing MILLISECONDS DEADLINE_SECONDS

#include <algorithm>
#include <string>

#include "judge/events/stamp_audit.hpp"
#include "runner/measure.hpp"
#include "runner/worker.hpp"
#include "runner/worker_process.hpp"
#include "suite/suite.hpp"
#include "system/files.hpp"

int main(int argc, char** argv) {
    using namespace tickproof;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.at(0) == worker_argument) {
        serve_as_worker();
    }
    const std::string& suite = arguments.at(1);
    Profile profile = find_profile("soak");
    profile.ageing_ns = profile.long_queue_ns = std::stoll(arguments.at(2)) * millisecond;
    PreparedRun prepared = prepare_run({}, {.profile = "soak", .suites = {suite}});

    Environment faultless = prepared.environment();
    faultless["TICKPROOF_FAULT"] = "";
    const ScratchFolder scratch;
    const Run calibration =
        measure(prepared.manifest, faultless, scratch.path(), Display::nothing,
                [](Jobs& jobs) { std::erase_if(jobs, [](const Job& job) { return job.round > 0; }); });
    const StampAudit audit = audit_stamps(calibration);
    Jobs wanted = find_suite(suite).plan({1, profile, Readings(calibration, suite, audit)});
    std::erase_if(wanted, [](const Job& job) { return job.name != "long" && job.block != "ageing"; });
    for (Job& job : wanted) {
        job.suite = suite;
        job.round = 1;
    }
    prepared.manifest.plan.deadline_s = std::stod(arguments.at(3));
    measure(prepared.manifest, prepared.environment(), arguments.at(0), Display::nothing,
            [&](Jobs& jobs) { jobs = !jobs.empty() && jobs.front().round == 1 ? wanted : Jobs{}; });
}
