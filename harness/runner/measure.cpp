#include "runner/measure.hpp"

#include <utility>

#include "runner/counting_passes.hpp"
#include "runner/progress.hpp"
#include "runner/schedule.hpp"
#include "runner/supervisor.hpp"
#include "store/run_folder.hpp"
#include "suite/stamp_audit.hpp"
#include "suite/suite.hpp"
#include "system/host_time.hpp"
#include "workloads/registry.hpp"

namespace tickproof {
namespace {

constexpr int main_round = 1;

Jobs plan_round(const Run& run, int round, const Jobs& given) {
    const StampAudit audit = audit_stamps(run);
    const Profile& profile = find_profile(run.manifest.plan.profile);
    Jobs jobs = round == main_round ? given : Jobs{};
    for (Job& job : jobs) {
        job.round = round;
    }
    for (const std::string& name : run.manifest.plan.suites) {
        for (Job& job : find_suite(name).plan({round, profile, Readings(run, name, audit)})) {
            job.suite = name;
            job.round = round;
            jobs.push_back(std::move(job));
        }
    }
    return jobs;
}

Reach reach_of(const Job& job) {
    if (job.round < main_round || find_suite(job.suite).judges_counts || job.number("uncounted") != 0) {
        return Reach::none;
    }
    return registered<Workload>().at(job.workload).host_only ? Reach::host : Reach::device;
}

// Counting passes get workers of their own, so that what they load cannot touch a timing.
std::vector<Shift> enlist_round(Manifest& manifest, Jobs jobs, const std::vector<Events>& passes,
                                Random& random) {
    const Jobs repeats = assign_passes(jobs, passes, reach_of);
    std::vector<Shift> shifts;
    for (const Jobs& batch : {jobs, repeats}) {
        std::ranges::move(schedule_round(batch, static_cast<int>(manifest.jobs.size()), random),
                          std::back_inserter(shifts));
        manifest.jobs.insert(manifest.jobs.end(), batch.begin(), batch.end());
    }
    return shifts;
}

void run_round(const Manifest& manifest, int round, const std::vector<Shift>& shifts, Supervisor& supervisor,
               Random& random, Display display) {
    Progress progress(round < main_round    ? "calibrating"
                      : round == main_round ? "measuring"
                                            : "confirming",
                      shifts, display);
    for (const Shift& shift : shifts) {
        for (const int index : shift) {
            const Job& job = manifest.jobs.at(index);
            progress.begin(fmt::format("{}/{}", job.suite, job.name));
            supervisor.run(index, random());
            progress.end(index);
        }
        supervisor.dismiss_worker();
    }
}

}  // namespace

Run measure(Manifest manifest, const Environment& environment, const std::filesystem::path& folder,
            Display display) {
    Run run{.manifest = std::move(manifest)};
    const Jobs given = std::exchange(run.manifest.jobs, {});
    const RunWriter writer(folder);
    const std::int64_t begin_ns = host_now_ns();
    const auto write_manifest = [&] {
        run.manifest.duration_s = static_cast<double>(host_now_ns() - begin_ns) / second;
        run.manifest.trials = run.trials.size();
        writer.write(run.manifest);
    };
    Supervisor supervisor(run.manifest, environment, [&](Trial trial) {
        writer.append(trial);
        run.trials.push_back(std::move(trial));
    });
    const std::vector<Events> passes = plan_passes(run.manifest.plan.events);
    Random random(run.manifest.plan.seed);
    try {
        for (int round = 0; !run.manifest.complete; ++round) {
            const Jobs jobs = plan_round(run, round, given);
            const std::vector<Shift> shifts = enlist_round(run.manifest, jobs, passes, random);
            run.manifest.complete = jobs.empty() && round > main_round;
            write_manifest();
            run_round(run.manifest, round, shifts, supervisor, random, display);
        }
    } catch (const Interrupted&) {
        supervisor.dismiss_worker();
        write_manifest();
    }
    return run;
}

}  // namespace tickproof
