#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.hpp"

namespace tickproof {

struct StampAudit;

// A duration that a sample gives, in ns.
enum class Channel {
    host,          // before the enqueue call to after the wait
    enqueue,       // the enqueue call alone
    event,         // START to END
    submit_delay,  // QUEUED to SUBMIT
    start_delay,   // QUEUED to START
};

// Empty when the sample lacks the stamps.
std::optional<double> read(const Sample& sample, Channel channel);

// Commands that shared one wait.
struct Batch {
    std::span<const Sample> samples;
    double host_ns = 0;     // from the first enqueue to the end of the wait
    double total_size = 0;  // of their arms

    double host_ns_each() const { return host_ns / static_cast<double>(samples.size()); }
};

// One finished trial, with the job that it ran.
struct Reading {
    const Job* job = nullptr;
    const Trial* trial = nullptr;

    // The samples after the warm-up, in the order they were taken.
    std::span<const Sample> samples() const;
    const Arm& arm(const Sample& sample) const;
    int last_arm() const { return static_cast<int>(job->timing.arms.size()) - 1; }
    std::vector<Batch> batches() const;

    // One channel of those samples, of one arm or of all.
    std::vector<double> values(Channel channel, std::optional<int> arm = {}) const;

    // What the workload recorded under this name; empty if nothing.
    std::vector<double> series(const std::string& name) const;
};

// One suite's part of a run. Counting passes, and trials that failed or gave a wrong answer, are left out.
// It points into the run, so a run that has grown needs new Readings.
class Readings {
public:
    Readings(const Run& run, std::string suite, const StampAudit& audit);

    const Device& device() const { return run_->manifest.device; }
    const Machine& machine() const { return run_->manifest.machine; }
    const std::vector<std::string>& named_events() const { return run_->manifest.plan.events; }
    const Topology& topology() const { return run_->manifest.topology; }
    const StampAudit& audit() const { return *audit_; }

    // The trials of the job with this name, one for each process, in the order they ran.
    std::vector<Reading> of(std::string_view job) const;

    // Whether an earlier round has the job, however its trials ended.
    bool planned(std::string_view job) const;

    // The trials of every job whose name begins so.
    std::vector<Reading> starting(std::string_view prefix) const;

    // One number from each trial of the job; NaN is left out.
    std::vector<double> per_process(std::string_view job,
                                    const std::function<double(const Reading&)>& summary) const;
    std::vector<double> medians(std::string_view job, Channel channel, std::optional<int> arm = {}) const;

    // A sentence on why the job has no trial, for a not_measured finding.
    std::string why_missing(std::string_view job) const;

    // False when any event of the run showed a fault, or none was checked.
    bool events_trusted() const;

    // Event time where it can be trusted, and otherwise host time.
    Channel best_channel() const { return events_trusted() ? Channel::event : Channel::host; }

private:
    const Run* run_;
    std::string suite_;
    const StampAudit* audit_;
    std::vector<Reading> sound_;
};

}  // namespace tickproof
