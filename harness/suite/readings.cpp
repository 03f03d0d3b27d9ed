#include "suite/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/events/stamp_audit.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

template <typename Matches>
std::vector<Reading> named(const std::vector<Reading>& readings, Matches matches) {
    std::vector<Reading> found;
    std::ranges::copy_if(readings, std::back_inserter(found),
                         [&](const Reading& reading) { return matches(reading.job->name); });
    return found;
}

}  // namespace

Readings::Readings(const Run& run, std::string suite, const StampAudit& audit)
    : run_(&run), suite_(std::move(suite)), audit_(&audit) {
    for (const Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs.at(trial.job);
        if (trial.status == Status::ok && job.suite == suite_ && !job.counting_pass) {
            sound_.push_back({&job, &trial});
        }
    }
}

std::vector<Reading> Readings::of(std::string_view job) const {
    return named(sound_, [job](const std::string& name) { return name == job; });
}

std::vector<const Job*> Readings::jobs() const {
    std::vector<const Job*> own;
    for (const Job& job : run_->manifest.jobs) {
        if (job.suite == suite_ && !job.counting_pass) {
            own.push_back(&job);
        }
    }
    return own;
}

bool Readings::planned(std::string_view job) const {
    return std::ranges::count(jobs(), job, &Job::name) > 0;
}

std::vector<Reading> Readings::starting(std::string_view prefix) const {
    return named(sound_, [prefix](const std::string& name) { return name.starts_with(prefix); });
}

std::vector<double> Readings::per_process(std::string_view job,
                                          const std::function<double(const Reading&)>& summary) const {
    std::vector<double> summaries;
    for (const Reading& reading : of(job)) {
        if (const double value = summary(reading); std::isfinite(value)) {
            summaries.push_back(value);
        }
    }
    return summaries;
}

std::vector<double> Readings::medians(std::string_view job, Channel channel,
                                      std::optional<int> variant) const {
    return per_process(job, [&](const Reading& reading) { return median(reading.values(channel, variant)); });
}

std::vector<const Trial*> Readings::failed(std::string_view prefix) const {
    std::vector<const Trial*> trials;
    for (const Trial& trial : run_->trials) {
        const Job& job = run_->manifest.jobs.at(trial.job);
        if (trial.status != Status::ok && job.suite == suite_ && job.name.starts_with(prefix)) {
            trials.push_back(&trial);
        }
    }
    return trials;
}

std::string Readings::why_missing(std::string_view job) const {
    if (const std::vector<const Trial*> trials = failed(job); !trials.empty()) {
        return fmt::format("Not measured, because in {} {}.",
                           run_->manifest.jobs.at(trials.front()->job).name, trials.front()->message);
    }
    return fmt::format("Not measured: the run has no usable trial of {}.", job);
}

bool Readings::events_trusted() const {
    return audit_->trusted();
}

}  // namespace tickproof
