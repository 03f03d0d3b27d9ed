#include "runner/measure.hpp"

#include <algorithm>
#include <utility>

#include "runner/counting_passes.hpp"
#include "runner/measurement.hpp"
#include "runner/schedule.hpp"
#include "runner/shared_work.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

using Sides = std::vector<Measurement*>;

Reach reach_of(const Job& job) {
    if (job.round < main_round || find_suite(job.suite).judges_counts || job.uncounted) {
        return Reach::none;
    }
    return registered<Workload>().at(job.workload.name).host_only ? Reach::host : Reach::device;
}

std::vector<Jobs> plan_round(const Sides& sides, int round, const JobFilter& trim) {
    std::vector<Jobs> plans;
    for (const Measurement* side : sides) {
        plans.push_back(side->plan(round));
        if (trim) {
            trim(plans.back());
        }
    }
    if (sides.size() == 2 && round == main_round) {
        const auto followed =
            share_work({&sides[0]->run(), &sides[1]->run()}, {&plans.front(), &plans.back()});
        for (std::size_t side = 0; side < sides.size(); ++side) {
            if (!followed.at(side).empty()) {
                sides[side]->add_notice(
                    fmt::format("So that both did the same work, the other driver's calibration chose the "
                                "sizes and settings in: {}.",
                                fmt::join(followed.at(side), ", ")));
            }
        }
    }
    return plans;
}

// Enlists one batch of jobs on each side, and adds the turns that run it.
void enlist_batch(const Sides& sides, const std::vector<Jobs>& batches, Random& random,
                  std::vector<Turn>& turns) {
    std::vector<int> first_indices;
    first_indices.reserve(sides.size());
    for (std::size_t side = 0; side < sides.size(); ++side) {
        first_indices.push_back(sides[side]->enlist(batches[side]));
    }
    std::ranges::move(schedule_turns(batches, first_indices, random), std::back_inserter(turns));
}

// Counting passes get workers of their own, so that what they load cannot touch a timing.
std::vector<Turn> enlist_round(const Sides& sides, std::vector<Jobs> plans, const std::vector<Events>& passes,
                               Random& random) {
    std::vector<Jobs> repeats;
    repeats.reserve(plans.size());
    for (Jobs& jobs : plans) {
        repeats.push_back(assign_passes(jobs, passes, reach_of));
    }
    std::vector<Turn> turns;
    enlist_batch(sides, plans, random, turns);
    enlist_batch(sides, repeats, random, turns);
    return turns;
}

void run_round(const Sides& sides, int round, const std::vector<Turn>& turns, Display display) {
    Progress progress(round < main_round    ? "calibrating"
                      : round == main_round ? "measuring"
                                            : "confirming",
                      turns, display);
    // Where only the user's kernels are timed, starting and ending workers takes most of the run.
    const bool hurried =
        sides.size() == 1 &&
        std::ranges::all_of(sides.front()->run().manifest.plan.suites,
                            [](const std::string& suite) { return registered<FileSuite>().contains(suite); });
    for (const auto& [side, plan] : turns) {
        for (const int index : plan) {
            const Job& job = sides[side]->run().manifest.jobs.at(index);
            progress.begin(fmt::format("{}/{}", job.suite, job.name));
            sides[side]->run_trial(index);
            progress.end(side, index);
        }
        hurried ? sides[side]->replace_worker() : sides[side]->dismiss_worker();
    }
}

// False after an interrupt.
bool run_rounds(const Sides& sides, Display display, const JobFilter& trim = {},
                const std::function<void()>& before_timing = {}) {
    const Plan& plan = sides.front()->run().manifest.plan;
    const std::vector<Events> passes = plan_passes(plan.events);
    Random random(plan.seed);
    try {
        std::ranges::for_each(sides, &Measurement::build_ahead);
        if (before_timing) {
            before_timing();
        }
        for (int round = 0;; ++round) {
            const std::vector<Turn> turns =
                enlist_round(sides, plan_round(sides, round, trim), passes, random);
            if (turns.empty() && round > main_round) {
                return true;
            }
            std::ranges::for_each(sides, &Measurement::write_manifest);
            run_round(sides, round, turns, display);
        }
    } catch (const Interrupted&) {
        return false;
    }
}

}  // namespace

Run measure(Manifest manifest, const Environment& environment, const std::filesystem::path& folder,
            Display display, const JobFilter& trim) {
    Measurement only(std::move(manifest), environment, folder);
    return only.finish(run_rounds({&only}, display, trim));
}

Run measure(const PreparedRun& prepared, const std::filesystem::path& folder,
            const std::function<void()>& before_timing) {
    Measurement only(prepared.manifest, prepared.environment(), folder, prepared.cache_was_empty);
    return only.finish(run_rounds({&only}, Display::progress, {}, before_timing));
}

Run measure_like(const Run& model, const PreparedRun& prepared, const std::filesystem::path& folder) {
    Measurement only(prepared.manifest, prepared.environment(), folder, prepared.cache_was_empty);
    const auto follow = [&](Jobs& jobs) {
        if (jobs.empty() || jobs.front().round != main_round) {
            return;
        }
        if (const std::vector<std::string> too_slow = follow_work(model, only.run(), jobs);
            !too_slow.empty()) {
            only.add_notice(
                fmt::format("The baseline's work could have passed for a hang here, so this run chose its "
                            "own sizes in: {}.",
                            fmt::join(too_slow, ", ")));
        }
    };
    return only.finish(run_rounds({&only}, Display::progress, follow));
}

std::array<Run, 2> measure_interleaved(const std::array<PreparedRun, 2>& sides,
                                       const std::array<std::filesystem::path, 2>& folders) {
    Manifest first = sides[0].manifest;
    first.plan.interleaved = true;
    Manifest twin = sides[1].manifest;
    twin.plan = first.plan;
    twin.started = first.started;
    Measurement baseline(std::move(first), sides[0].environment(), folders[0], sides[0].cache_was_empty);
    Measurement candidate(std::move(twin), sides[1].environment(), folders[1], sides[1].cache_was_empty);
    baseline.add_notice(interleaved_notice);
    candidate.add_notice(interleaved_notice);
    const bool complete = run_rounds({&baseline, &candidate}, Display::progress);
    return {baseline.finish(complete), candidate.finish(complete)};
}

bool were_interleaved(const Manifest& one, const Manifest& other) {
    return one.plan.interleaved && other.plan.interleaved && one.started == other.started &&
           one.plan.seed == other.plan.seed;
}

}  // namespace tickproof
