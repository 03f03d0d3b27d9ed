#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/reading.hpp"
#include "model/run.hpp"

namespace tickproof {

struct StampAudit;

// One suite's part of a run. Counting passes, and trials that failed or gave a wrong answer, are left out.
// It points into the run, so a run that has grown needs new Readings.
class Readings {
public:
    Readings(const Run& run, std::string suite, const StampAudit& audit);

    const Device& device() const { return run_->manifest.device; }
    const Machine& machine() const { return run_->manifest.machine; }
    const std::vector<std::string>& named_events() const { return run_->manifest.plan.events; }
    const Plan& plan() const { return run_->manifest.plan; }
    const Topology& topology() const { return run_->manifest.topology; }
    const StampAudit& audit() const { return *audit_; }

    // The trials of the job with this name, one for each process, in the order they ran.
    std::vector<Reading> of(std::string_view job) const;

    // Those of the rounds so far, however their trials ended.
    std::vector<const Job*> jobs() const;

    // Whether an earlier round has the job, however its trials ended.
    bool planned(std::string_view job) const;

    // The trials of every job whose name begins so.
    std::vector<Reading> starting(std::string_view prefix) const;

    // One number from each trial of the job; NaN is left out.
    std::vector<double> per_process(std::string_view job,
                                    const std::function<double(const Reading&)>& summary) const;
    std::vector<double> medians(std::string_view job, Channel channel, std::optional<int> variant = {}) const;

    // The trials that did not end well, of every job whose name begins so.
    std::vector<const Trial*> failed(std::string_view prefix) const;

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
