#include "runner/shared_work.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "stats/summary.hpp"

namespace tickproof {
namespace {

// Well above what noise does to a best time, and well inside the margin between a kernel and its deadline.
constexpr double far_slower = 4;

// By job: the best host times of its variants, added up. A lone sample may hold a build, and is left out.
std::map<std::string, double> calibration_times_ns(const Run& run, const std::string& suite) {
    std::map<std::string, double> times_ns;
    for (const Trial& trial : run.trials) {
        const Reading reading{&run.manifest.jobs.at(trial.job), &trial};
        if (reading.job->suite != suite || trial.status != Status::ok || reading.samples().size() < 2) {
            continue;
        }
        double total_ns = 0;
        for (int variant = 0; variant <= reading.last_variant(); ++variant) {
            const std::vector<double> host_ns = reading.values(Channel::host, variant);
            total_ns += host_ns.empty() ? 0 : minimum(host_ns);
        }
        times_ns[reading.job->name] = total_ns;
    }
    return times_ns;
}

// The side whose plan is safe for both, if there is one.
std::optional<std::size_t> leading_side(const std::array<const Run*, 2>& runs, const std::string& suite) {
    const std::map<std::string, double> candidate = calibration_times_ns(*runs[1], suite);
    bool calibrated = false;
    bool baseline_lags = false;
    bool candidate_lags = false;
    for (const auto& [job, baseline_ns] : calibration_times_ns(*runs[0], suite)) {
        if (candidate.contains(job)) {
            calibrated = true;
            baseline_lags = baseline_lags || baseline_ns > far_slower * candidate.at(job);
            candidate_lags = candidate_lags || candidate.at(job) > far_slower * baseline_ns;
        }
    }
    if (!calibrated || (baseline_lags && candidate_lags)) {
        return std::nullopt;
    }
    return candidate_lags ? 1 : 0;
}

}  // namespace

std::array<std::vector<std::string>, 2> share_work(const std::array<const Run*, 2>& calibrations,
                                                   const std::array<Jobs*, 2>& plans) {
    std::array<std::vector<std::string>, 2> followed;
    for (const std::string& suite : calibrations[0]->manifest.plan.suites) {
        const std::optional<std::size_t> leader = leading_side(calibrations, suite);
        if (!leader) {
            continue;
        }
        const std::size_t follower = 1 - *leader;
        for (const Job& model : *plans.at(*leader)) {
            std::ranges::replace_if(
                *plans.at(follower),
                [&](const Job& job) {
                    return model.suite == suite && job.suite == suite && job.name == model.name;
                },
                model);
        }
        followed.at(follower).push_back(suite);
    }
    return followed;
}

std::vector<std::string> follow_work(const Run& baseline, const Run& calibration, Jobs& plan) {
    std::vector<std::string> too_slow;
    if (baseline.manifest.plan.profile != calibration.manifest.plan.profile) {
        return too_slow;
    }
    for (const std::string& suite : calibration.manifest.plan.suites) {
        const std::optional<std::size_t> leader = leading_side({&baseline, &calibration}, suite);
        if (leader == 1) {
            too_slow.push_back(suite);
        }
        for (const Job& model : baseline.manifest.jobs) {
            const auto job = std::ranges::find_if(plan, [&](const Job& own) {
                return own.suite == suite && std::tie(model.suite, model.name, model.workload.name) ==
                                                 std::tie(own.suite, own.name, own.workload.name);
            });
            // Only what a calibration chooses, since an earlier release may have planned the rest otherwise.
            if (leader == 0 && model.round == main_round && job != plan.end()) {
                job->timing.variants = model.timing.variants;
                job->workload.lists = model.workload.lists;
                for (auto& [key, number] : job->workload.numbers) {
                    number = model.workload.numbers.contains(key) ? model.workload.numbers.at(key) : number;
                }
            }
        }
    }
    return too_slow;
}

}  // namespace tickproof
