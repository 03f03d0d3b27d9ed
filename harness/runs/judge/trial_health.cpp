#include "runs/judge/trial_health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/job_kinds.hpp"
#include "judge/timeouts.hpp"
#include "model/units.hpp"
#include "model/workloads.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

constexpr const char* tell_the_vendor = "Do not roll this driver out; send this finding to its vendor.";

FaultReports event_reports(Fault fault, FaultScope scope, const StampAudit::Tally& tally,
                           const StampAudit::SuiteEvents& events) {
    FaultReports reports;
    for (const auto& [command, affected] : tally.by_command) {
        scope.command = command;
        reports.push_back({.kind = fault,
                           .scope = scope,
                           .severity = static_cast<double>(affected.events) /
                                       static_cast<double>(events.checked_by_command.at(command)),
                           .count = affected.events,
                           .trials = std::ssize(affected.trials)});
    }
    return reports;
}

Finding unstamped_markers_finding(const std::string& suite, const StampAudit::SuiteEvents& events) {
    const StampAudit::Tally& tally = events.unstamped_markers;
    return {.id = "markers/missing",
            .verdict = Grade::untrusted,
            .fault = Fault::missing,
            .value = static_cast<double>(tally.events),
            .unit = "events",
            .summary = fmt::format("{} had {}; {}.", show_count(tally.events, "marker"),
                                   describe_fault(Fault::missing), tally.example()),
            .remedy =
                "Time a command by its own event, not by markers, and send this finding to the driver's "
                "vendor.",
            .reports = event_reports(Fault::missing, {FaultSite::markers, suite}, tally, events)};
}

Findings stamp_findings(const std::string& suite, const StampAudit::SuiteEvents& events) {
    const std::int64_t markers = events.unstamped_markers.events;
    Findings findings;
    if (markers > 0) {
        findings.push_back(unstamped_markers_finding(suite, events));
    }
    const std::int64_t checked = events.checked - markers;
    const char* noun = markers > 0 ? "other event" : "event";
    if (events.faults.empty()) {
        findings.push_back(sound_stamps_finding(checked, noun));
    }
    for (const auto& [fault, tally] : events.faults) {
        Finding& finding = findings.emplace_back(stamp_fault_finding(
            fault, tally, checked, "Time with the host clock, and send this finding to the driver's vendor.",
            noun));
        finding.details = {{"cases", fmt::format("{}", fmt::join(tally.jobs, ", "))},
                           {"share", static_cast<double>(tally.events) / static_cast<double>(checked)}};
        finding.reports = event_reports(fault, {FaultSite::events, suite}, tally, events);
    }
    return findings;
}

struct TrialFailure {
    Status status;
    Grade verdict;
    std::optional<Fault> fault;
    const char* what;
    const char* remedy;
};

constexpr std::array trial_failures{
    TrialFailure{Status::wrong_answer, Grade::untrusted, Fault::wrong_answer, "gave a wrong answer",
                 tell_the_vendor},
    TrialFailure{Status::crash, Grade::untrusted, Fault::crash, "crashed", tell_the_vendor},
    TrialFailure{Status::hang, Grade::untrusted, Fault::hang, "hung", tell_the_vendor},
    TrialFailure{Status::timeout,
                 Grade::limited,
                 {},
                 "missed the deadline",
                 "If the machine is slow or busy, raise --deadline. If not, run again, since a second such "
                 "stop proves a hang."},
    TrialFailure{Status::error, Grade::not_measured, {}, "failed", "Mend the cause and run again."},
    TrialFailure{Status::skipped, Grade::not_measured, {}, "did not run", ""}};

// Whether the trial showed the driver to be right or wrong.
bool gave_evidence(const Trial& trial) {
    constexpr std::array statuses{Status::ok, Status::wrong_answer, Status::crash, Status::hang};
    return std::ranges::count(statuses, trial.status) > 0;
}

// Whether the fault belongs to the worker's past, or to chance, rather than to the case that it met.
bool is_sporadic(const Run& run, const Trial& trial) {
    if (trial.status != Status::crash) {
        return trial.status == Status::timeout;
    }
    const auto crashed_alike = [&](const Trial& one, const Trial& next) {
        return one.job == trial.job && next.job == trial.job && one.status == Status::crash &&
               next.status == Status::crash;
    };
    const auto ran_well = [&](const Trial& other) {
        return other.job == trial.job && other.status == Status::ok;
    };
    return std::ranges::any_of(run.trials, ran_well) &&
           std::ranges::adjacent_find(run.trials, crashed_alike) == run.trials.end();
}

FaultReports trial_reports(const Run& run, Fault fault, const std::vector<const Trial*>& failed) {
    std::map<FaultScope, std::int64_t> counts;
    for (const Trial* trial : failed) {
        ++counts[{is_sporadic(run, *trial) ? FaultSite::worker : FaultSite::workload,
                  form_of(run.manifest.jobs.at(trial->job))}];
    }
    std::map<std::string, double> tried;
    for (const Trial& trial : run.trials) {
        tried[form_of(run.manifest.jobs.at(trial.job))] += gave_evidence(trial) ? 1 : 0;
    }
    FaultReports reports;
    for (const auto& [scope, count] : counts) {
        reports.push_back({fault, scope, static_cast<double>(count) / tried.at(scope.form), count, count});
    }
    return reports;
}

// A user's kernel has several cases at each point, which the user never asked for by name.
std::string subject_of(const Job& job) {
    if (!job.workload.is<workload::UserKernel>()) {
        return "the case " + job.name;
    }
    const auto user = job.workload.as<workload::UserKernel>();
    return fmt::format("{} at {}", user.kernel, user.point);
}

std::string describe_failures(const Run& run, const std::vector<const Trial*>& failed, const char* what) {
    std::set<std::string> subjects;
    for (const Trial* trial : failed) {
        subjects.insert(subject_of(run.manifest.jobs.at(trial->job)));
    }
    const Trial& first = *failed.front();
    const std::string subject = subject_of(run.manifest.jobs.at(first.job));
    return subjects.size() == 1
               ? fmt::format("{} of {} {}: {}.", show_count(std::ssize(failed), "trial"), subject, what,
                             first.message)
               : fmt::format("{} cases {}. In {}, {}.", subjects.size(), what, subject, first.message);
}

Finding failure_finding(const Run& run, const std::vector<const Trial*>& failed,
                        const TrialFailure& failure) {
    std::set<std::string> cases;
    for (const Trial* trial : failed) {
        cases.insert(run.manifest.jobs.at(trial->job).name);
    }
    const Trial& first = *failed.front();
    const bool measured = failure.verdict != Grade::not_measured;
    Finding finding{.id = fmt::format("trials/{}", name_of(failure.status)),
                    .verdict = failure.verdict,
                    .fault = failure.fault,
                    .value = measured ? std::optional(static_cast<double>(cases.size())) : std::nullopt,
                    .unit = "cases",
                    .summary = describe_failures(run, failed, failure.what),
                    .remedy = failure.remedy,
                    .key = failure.status == Status::error,
                    .details = {{"cases", fmt::format("{}", fmt::join(cases, ", "))}}};
    if (failure.fault) {
        finding.reports = trial_reports(run, *failure.fault, failed);
    }
    if (failure.status == Status::hang && first.status == Status::timeout) {
        finding.summary +=
            " The case ran promptly in a new worker, but other workers stopped in the same way.";
    }
    const std::string& suite = run.manifest.jobs.at(first.job).suite;
    if (!first.limit.empty()) {
        finding.remedy = fmt::format(
            "Raise or lift your own limit ({}) and run again. Until then, tickproof cannot "
            "tell a fault of the driver from the limit.",
            first.limit);
    } else if (registered<FileSuite>().contains(suite) &&
               (failure.fault || failure.status == Status::error)) {
        finding.remedy = registered<FileSuite>().at(suite).suspicion;
    }
    return finding;
}

std::optional<Finding> output_finding(const std::vector<const Trial*>& trials) {
    constexpr std::size_t quoted_characters = 160;
    std::int64_t printing = 0;
    std::string first;
    for (const Trial* trial : trials) {
        const std::size_t begin = trial->output.find_first_not_of(" \r\n");
        if (begin != std::string::npos && printing++ == 0) {
            first = trial->output.substr(
                begin, std::min(trial->output.find('\n', begin) - begin, quoted_characters));
        }
    }
    if (printing == 0) {
        return std::nullopt;
    }
    return Finding{.id = "trials/output",
                   .verdict = Grade::limited,
                   .value = static_cast<double>(printing),
                   .unit = "trials",
                   .summary = fmt::format("The driver printed during {}, first: {}",
                                          show_count(printing, "trial"), first),
                   .remedy =
                       "Printing takes time inside timed calls; turn the driver's logging off. The text is "
                       "in trials.jsonl."};
}

// What became of a job's trials.
struct JobEvidence {
    std::int64_t trials = 0;  // that gave evidence
    bool ran_well = false;
    bool unsupported = false;
};

std::vector<JobEvidence> evidence_by_job(const Run& run) {
    std::vector<JobEvidence> jobs(run.manifest.jobs.size());
    for (const Trial& trial : run.trials) {
        JobEvidence& job = jobs.at(trial.job);
        job.trials += gave_evidence(trial) ? 1 : 0;
        job.ran_well |= trial.status == Status::ok;
        job.unsupported |= trial.status == Status::unsupported;
    }
    return jobs;
}

}  // namespace

Findings judge_trial_health(const Run& run, const std::string& suite, const StampAudit& audit) {
    Findings findings;
    if (const auto events = audit.suites.find(suite); events != audit.suites.end()) {
        findings = stamp_findings(suite, events->second);
    }
    const Timeouts timeouts = judge_timeouts(run.manifest, run.trials);
    std::vector<const Trial*> trials;
    std::map<Status, std::vector<const Trial*>> by_status;
    for (const Trial& trial : run.trials) {
        if (run.manifest.jobs.at(trial.job).suite == suite) {
            trials.push_back(&trial);
            by_status[timeouts.hangs.contains(&trial) ? Status::hang : trial.status].push_back(&trial);
        }
    }
    for (const TrialFailure& failure : trial_failures) {
        if (by_status.contains(failure.status)) {
            findings.push_back(failure_finding(run, by_status.at(failure.status), failure));
        }
    }
    if (std::optional<Finding> finding = output_finding(trials)) {
        findings.push_back(std::move(*finding));
    }
    return findings;
}

// A scope counts only if every case of it ran, since a fault may need the one that did not.
FaultChecks trial_checks(const Run& run, const StampAudit& audit) {
    std::map<FaultScope, std::int64_t> counts;
    for (const auto& [suite, events] : audit.suites) {
        for (const auto& [command, count] : events.checked_by_command) {
            counts[{FaultSite::events, suite, "", command}] = count;
        }
    }
    std::set<FaultScope> gaps;
    const std::vector<JobEvidence> evidence = evidence_by_job(run);
    for (std::size_t index = 0; index < evidence.size(); ++index) {
        const Job& job = run.manifest.jobs[index];
        if (evidence[index].unsupported && evidence[index].trials == 0) {
            continue;
        }
        const FaultScope form{FaultSite::workload, form_of(job)};
        counts[form] += evidence[index].trials;
        if (evidence[index].trials == 0) {
            gaps.insert(form);
        }
        if (!evidence[index].ran_well) {
            for (const CommandKind command : planned_kinds(job)) {
                gaps.insert({FaultSite::events, job.suite, "", command});
            }
        }
    }
    FaultChecks checks;
    for (const auto& [scope, count] : counts) {
        if (run.manifest.complete && !gaps.contains(scope)) {
            checks.push_back({scope, count});
        }
    }
    return checks;
}

Doubts trial_doubts(const Run& run) {
    const Timeouts timeouts = judge_timeouts(run.manifest, run.trials);
    Doubts doubts;
    std::map<std::string, std::int64_t> failed_by_suite;
    for (const Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs.at(trial.job);
        std::optional<Doubt> doubt;
        if (!trial.limit.empty() && trial.status == Status::error) {
            doubt = {DoubtKind::resource_limit, "(" + trial.limit + ")"};
        } else if (trial.status == Status::error) {
            ++failed_by_suite[job.suite];
        } else if (trial.status == Status::bad_input) {
            doubt = {.kind = DoubtKind::not_measured,
                     .subject = job.workload.as<workload::UserKernel>().file,
                     .suite = job.suite};
        } else if (timeouts.unexplained.contains(&trial) && timeouts.hangs.empty()) {
            doubt = {.kind = DoubtKind::unexplained_timeout,
                     .subject = job.suite + "/" + job.name,
                     .suite = job.suite};
        }
        if (doubt && std::ranges::count(doubts, *doubt) == 0) {
            doubts.push_back(std::move(*doubt));
        }
    }
    for (const auto& [suite, failed] : failed_by_suite) {
        doubts.push_back({.kind = DoubtKind::failed,
                          .subject = fmt::format("{} of {}", show_count(failed, "trial"), suite),
                          .suite = suite});
    }
    return doubts;
}

}  // namespace tickproof
