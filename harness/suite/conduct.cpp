#include "suite/conduct.hpp"

#include <fmt/format.h>

#include <set>

#include "model/units.hpp"
#include "suite/file_suite.hpp"

namespace tickproof {
namespace {

constexpr const char* tell_the_vendor = "Do not roll this driver out; send the run folder to its vendor.";

Finding unstamped_markers_finding(const StampAudit::Tally& tally) {
    return {.id = "markers/missing",
            .verdict = Verdict::untrusted,
            .fault = Fault::missing,
            .value = static_cast<double>(tally.events),
            .unit = "events",
            .summary =
                fmt::format("{} had {}; {}.", show_count(static_cast<std::int64_t>(tally.events), "marker"),
                            describe_fault(Fault::missing), tally.example),
            .remedy =
                "Time a command by its own event, not by markers, and send the run folder to the driver's "
                "vendor."};
}

Findings stamp_findings(const StampAudit::SuiteEvents& events) {
    const std::size_t markers = events.unstamped_markers.events;
    Findings findings;
    if (markers > 0) {
        findings.push_back(unstamped_markers_finding(events.unstamped_markers));
    }
    const std::size_t count = events.checked - markers;
    const std::string checked =
        show_count(static_cast<std::int64_t>(count), markers > 0 ? "other event" : "event");
    if (events.faults.empty()) {
        findings.push_back({.id = "stamps",
                            .value = static_cast<double>(count),
                            .unit = "events",
                            .summary = fmt::format("No timer fault in {}.", checked)});
    }
    for (const auto& [fault, tally] : events.faults) {
        findings.push_back(
            {.id = fmt::format("stamps/{}", name_of(fault)),
             .verdict = Verdict::untrusted,
             .fault = fault,
             .value = static_cast<double>(tally.events),
             .unit = "events",
             .summary =
                 fmt::format("The event timer is untrusted: {} in {} of {}; {}.", describe_fault(fault),
                             fmt::group_digits(tally.events), checked, tally.example),
             .remedy = "Time with the host clock, and send the run folder to the driver's vendor.",
             .details = {{"cases", fmt::format("{}", fmt::join(tally.jobs, ", "))},
                         {"share", static_cast<double>(tally.events) / static_cast<double>(count)}}});
    }
    return findings;
}

struct Mishap {
    Status status;
    Verdict verdict;
    std::optional<Fault> fault;
    const char* what;
    const char* remedy;
};

constexpr std::array mishaps{
    Mishap{Status::wrong_answer, Verdict::untrusted, Fault::wrong_answer, "gave a wrong answer",
           tell_the_vendor},
    Mishap{Status::crash, Verdict::untrusted, Fault::crash, "crashed", tell_the_vendor},
    Mishap{Status::hang, Verdict::untrusted, Fault::hang, "hung", tell_the_vendor},
    Mishap{Status::timeout,
           Verdict::limited,
           {},
           "missed the deadline",
           "If the machine is slow or busy, raise --deadline."},
    Mishap{Status::error, Verdict::not_measured, {}, "failed", "Mend the cause and run again."},
    Mishap{Status::skipped, Verdict::not_measured, {}, "did not run", ""}};

std::optional<Finding> mishap_finding(const Run& run, const std::vector<const Trial*>& trials,
                                      const Mishap& mishap) {
    std::set<std::string> cases;
    std::string example;
    for (const Trial* trial : trials) {
        if (trial->status == mishap.status) {
            const std::string& name = run.manifest.jobs.at(trial->job).name;
            example = cases.empty() ? fmt::format("in {} {}", name, trial->message) : example;
            cases.insert(name);
        }
    }
    if (cases.empty()) {
        return std::nullopt;
    }
    const bool measured = mishap.verdict != Verdict::not_measured;
    return Finding{
        .id = fmt::format("trials/{}", name_of(mishap.status)),
        .verdict = mishap.verdict,
        .fault = mishap.fault,
        .value = measured ? std::optional(static_cast<double>(cases.size())) : std::nullopt,
        .unit = "cases",
        .summary = fmt::format("{} {}: {}.", show_count(std::ssize(cases), "case"), mishap.what, example),
        .remedy = mishap.remedy,
        .key = mishap.status == Status::error,
        .details = {{"cases", fmt::format("{}", fmt::join(cases, ", "))}}};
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
                   .verdict = Verdict::limited,
                   .value = static_cast<double>(printing),
                   .unit = "trials",
                   .summary = fmt::format("The driver printed during {}, first: {}",
                                          show_count(printing, "trial"), first),
                   .remedy =
                       "Printing takes time inside timed calls; turn the driver's logging off. The text is "
                       "in trials.jsonl."};
}

}  // namespace

Findings judge_conduct(const Run& run, const std::string& suite, const StampAudit& audit) {
    Findings findings;
    if (const auto events = audit.suites.find(suite); events != audit.suites.end()) {
        findings = stamp_findings(events->second);
    }
    std::vector<const Trial*> trials;
    for (const Trial& trial : run.trials) {
        if (run.manifest.jobs.at(trial.job).suite == suite) {
            trials.push_back(&trial);
        }
    }
    for (const Mishap& mishap : mishaps) {
        if (std::optional<Finding> finding = mishap_finding(run, trials, mishap)) {
            if (registered<FileSuite>().contains(suite) && (mishap.fault || mishap.status == Status::error)) {
                finding->remedy = registered<FileSuite>().at(suite).suspicion;
            }
            findings.push_back(std::move(*finding));
        }
    }
    if (std::optional<Finding> finding = output_finding(trials)) {
        findings.push_back(std::move(*finding));
    }
    return findings;
}

}  // namespace tickproof
