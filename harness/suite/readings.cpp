#include "suite/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"
#include "suite/stamp_audit.hpp"

namespace tickproof {
namespace {

std::optional<double> between(const Sample& sample, Stamp from, Stamp to) {
    if (!sample.stamps || !(*sample.stamps)[from] || !(*sample.stamps)[to]) {
        return std::nullopt;
    }
    return static_cast<double>(elapsed(*(*sample.stamps)[from], *(*sample.stamps)[to]));
}

template <typename Matches>
std::vector<Reading> named(const std::vector<Reading>& readings, Matches matches) {
    std::vector<Reading> found;
    std::ranges::copy_if(readings, std::back_inserter(found),
                         [&](const Reading& reading) { return matches(reading.job->name); });
    return found;
}

}  // namespace

std::optional<double> read(const Sample& sample, Channel channel) {
    switch (channel) {
        case Channel::host:
            return static_cast<double>(sample.host_end_ns - sample.host_begin_ns);
        case Channel::enqueue:
            return static_cast<double>(sample.host_enqueued_ns - sample.host_begin_ns);
        case Channel::event:
            return between(sample, Stamp::start, Stamp::end);
        case Channel::submit_delay:
            return between(sample, Stamp::queued, Stamp::submit);
        case Channel::start_delay:
            return between(sample, Stamp::queued, Stamp::start);
    }
    return std::nullopt;
}

std::span<const Sample> Reading::samples() const {
    return std::span(trial->samples).subspan(trial->warmup_samples);
}

const Arm& Reading::arm(const Sample& sample) const {
    return job->timing.arms.at(sample.arm);
}

std::vector<Batch> Reading::batches() const {
    std::vector<Batch> found;
    for (const Sample& sample : samples()) {
        if (found.empty() || found.back().samples.front().batch != sample.batch) {
            found.push_back({.samples = {&sample, 0}, .host_ns = *read(sample, Channel::host)});
        }
        Batch& batch = found.back();
        batch.samples = {batch.samples.data(), batch.samples.size() + 1};
        batch.total_size += static_cast<double>(arm(sample).size);
    }
    return found;
}

std::vector<double> Reading::values(Channel channel, std::optional<int> arm) const {
    std::vector<double> found;
    for (const Sample& sample : samples()) {
        if (arm.value_or(sample.arm) != sample.arm) {
            continue;
        }
        if (const std::optional<double> value = read(sample, channel)) {
            found.push_back(*value);
        }
    }
    return found;
}

std::vector<double> Reading::series(const std::string& name) const {
    const auto found = trial->series.find(name);
    return found == trial->series.end() ? std::vector<double>()
                                        : std::vector<double>(found->second.begin(), found->second.end());
}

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

bool Readings::planned(std::string_view job) const {
    return std::ranges::any_of(run_->manifest.jobs,
                               [&](const Job& other) { return other.suite == suite_ && other.name == job; });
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

std::vector<double> Readings::medians(std::string_view job, Channel channel, std::optional<int> arm) const {
    return per_process(job, [&](const Reading& reading) { return median(reading.values(channel, arm)); });
}

std::string Readings::why_missing(std::string_view job) const {
    for (const Trial& trial : run_->trials) {
        const Job& failed = run_->manifest.jobs.at(trial.job);
        if (trial.status != Status::ok && failed.suite == suite_ && failed.name.starts_with(job)) {
            return fmt::format("Not measured, because in {} {}.", failed.name, trial.message);
        }
    }
    return fmt::format("Not measured: the run has no usable trial of {}.", job);
}

bool Readings::events_trusted() const {
    return audit_->trusted();
}

}  // namespace tickproof
