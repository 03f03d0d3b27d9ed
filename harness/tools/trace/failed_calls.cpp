#include "tools/trace/failed_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/opencl/api.hpp"
#include "model/units.hpp"
#include "tools/trace/operations.hpp"

namespace tickproof::trace {
namespace {

// A tuner gives a refused shape up after a timing loop at most. A program that goes on has not noticed.
constexpr std::int64_t most_tries_of_a_probe = 10;

// These bound the page: further kernels share a finding, and the headline names only the commonest failure.
constexpr std::size_t most_failure_kinds = 200;
constexpr const char* other_kernels = "(others)";

using FailureKind = FailedCalls::Kind;

struct CallWords {
    const char* id;
    const char* noun;
    const char* plural = "";
};

CallWords words_for(TraceKind call) {
    static const std::map<TraceKind, CallWords> words{
        {TraceKind::kernel, {"launch", "launch", "launches"}},
        {TraceKind::read, {"read", "read"}},
        {TraceKind::write, {"write", "write"}},
        {TraceKind::copy, {"copy", "copy", "copies"}},
        {TraceKind::fill, {"fill", "fill"}},
        {TraceKind::map, {"map", "map"}},
        {TraceKind::build, {"build", "build"}},
        {TraceKind::create_kernel, {"create_kernel", "look-up"}},
        {TraceKind::allocate, {"allocation", "allocation"}},
        {TraceKind::wait, {"wait", "wait"}},
        {TraceKind::profiling_query, {"profiling_query", "profiling query", "profiling queries"}},
        {TraceKind::graph, {"graph", "graph launch", "graph launches"}}};
    const auto found = words.find(call);
    return found == words.end() ? CallWords{"call", "call"} : found->second;
}

bool is_transfer(TraceKind call) {
    return call != TraceKind::kernel && TraceRecord{.kind = call}.is_command();
}

// Whether the program lost work that it asked of the device.
bool loses_work(const FailureKind& kind) {
    return kind.cause == FailureCause::device || kind.call == TraceKind::kernel ||
           kind.call == TraceKind::graph || kind.call == TraceKind::build || is_transfer(kind.call);
}

FailureKind kind_of_failure(const TracedProcess& process, const TraceRecord& record) {
    const bool refused = record.kind == TraceKind::failed_call;
    const bool cuda = record.has(TraceRecord::from_cupti);
    FailureKind kind{
        .call = refused ? record.call : record.kind,
        .error = cuda ? fmt::format("{} ({})", process.text(record.detail), -std::int64_t{record.status})
                      : status_name(record.status),
        .status = record.status,
        .cause = refused ? record.cause : FailureCause::other};
    // Every later call repeats such an error, so the call says nothing.
    if (kind.cause == FailureCause::device) {
        kind.call = TraceKind::wait;
    }
    if (!is_transfer(kind.call)) {
        kind.kernel = process.text_or_empty(record.subject);
    }
    return kind;
}

// "30 launches of spin failed with CL_INVALID_WORK_GROUP_SIZE (-54)"
std::string failure_clause(const FailureKind& kind, std::int64_t count) {
    if (kind.cause == FailureCause::device) {
        return fmt::format(
            "work on the device failed with {}{}", kind.error,
            kind.kernel.empty() ? "" : ", at or before the launch of " + shortened(kind.kernel));
    }
    const CallWords words = words_for(kind.call);
    return fmt::format("{}{} failed with {}", show_count(count, words.noun, words.plural),
                       kind.kernel.empty() ? "" : " of " + shortened(kind.kernel), kind.error);
}

Finding failure_finding(const char* group, const FailureKind& kind, std::int64_t count) {
    Finding finding{.id = fmt::format("trace/{}/{}{}{}", group, words_for(kind.call).id,
                                      kind.kernel.empty() ? "" : "/", kind.kernel),
                    .verdict = Grade::limited,
                    .value = static_cast<double>(count),
                    .unit = "calls",
                    .summary = failure_clause(kind, count) + ".",
                    .subject = kind.error,
                    .details = {{"error", kind.error}}};
    finding.summary = capitalised(finding.summary);
    if (!kind.kernel.empty()) {
        finding.details["kernel"] = kind.kernel;
    }
    return finding;
}

Finding lost_work_finding(const FailureKind& kind, std::int64_t count, std::int64_t worked) {
    Finding finding = failure_finding("failed", kind, count);
    finding.verdict = Grade::untrusted;
    finding.fault = Fault::failed_call;
    finding.headline = failure_clause(kind, count);
    finding.remedy =
        kind.cause == FailureCause::shape
            ? "Give it sizes and local memory that the device allows, and check each call's status."
            : "Check each call's status: the program's results and times lack this work.";
    // By its share, so that traces of any length can be compared.
    finding.reports = {{Fault::failed_call,
                        {FaultSite::finding, finding.id},
                        static_cast<double>(count) / static_cast<double>(count + worked),
                        count,
                        1}};
    return finding;
}

Finding failed_query_finding(const FailureKind& kind, std::int64_t count) {
    Finding finding = failure_finding("failed", kind, count);
    const auto explain = [&](const char* cause, const char* because, const char* remedy) {
        finding.details["cause"] = cause;
        finding.summary = fmt::format("{}{}, so the program's own times are wrong unless it noticed.",
                                      failure_clause(kind, count), because);
        finding.remedy = remedy;
    };
    if (kind.cause == FailureCause::no_profiling) {
        explain("no_profiling", ", because the queue has no profiling",
                "Make the queue with CL_QUEUE_PROFILING_ENABLE.");
    } else if (kind.cause == FailureCause::incomplete) {
        explain("incomplete", ", because the command had not completed",
                "Wait for the event before asking for its times.");
    } else {
        explain("other", "", "Check the event, and the status of the query.");
    }
    finding.key = true;
    finding.headline = show_count(count, "profiling query", "profiling queries") + " failed";
    return finding;
}

Finding probe_finding(const FailureKind& kind, std::int64_t count) {
    Finding finding = failure_finding("probes", kind, count);
    finding.summary = failure_clause(kind, count) +
                      ", among others that worked, as when a program tries what the device allows.";
    finding.remedy = "If the program does not expect that, check each call's status.";
    finding.key = true;
    return finding;
}

Finding calls_finding(const TraceManifest& manifest, std::int64_t calls, std::int64_t failed) {
    if (!manifest.has_every_call()) {
        return not_measured("trace/calls", "A trace of format 1 lacks the calls that the driver refused.",
                            "Trace the program again.");
    }
    return {.id = "trace/calls",
            .verdict = failed == 0 ? Grade::trusted : Grade::limited,
            .value = static_cast<double>(calls),
            .unit = "calls",
            .summary = fmt::format("Of {}, {} failed.", show_count(calls, "recorded call"),
                                   failed == 0 ? "none" : fmt::format("{}", fmt::group_digits(failed))),
            .details = {{"failed", static_cast<double>(failed)}}};
}

}  // namespace

FailedCalls::Subject FailedCalls::subject_of(TraceKind call, const std::string& kernel) {
    return {call, call == TraceKind::kernel ? kernel : ""};
}

void FailedCalls::add_failure(const TracedProcess& process, const TraceRecord& record) {
    if (record.kind != TraceKind::failed_call && (!record.is_command() || record.status >= 0)) {
        return;
    }
    Kind kind = kind_of_failure(process, record);
    if (failures_.size() >= most_failure_kinds && !failures_.contains(kind) && !kind.kernel.empty()) {
        kind.kernel = other_kernels;
    }
    const Attempt attempt{kind.call == TraceKind::kernel ? record.sample : 0,
                          is_transfer(kind.call) ? 0 : record.offset};
    Tries& tries = failures_[kind][attempt];
    tries = {tries.count + 1, record.size};
    Successes& successes = successes_[subject_of(kind.call, kind.kernel)];
    successes.attempts[attempt] = false;
    successes.work_items[record.size] = false;
}

void FailedCalls::add_success(const TracedProcess& process, const TraceRecord& record) {
    if (successes_.empty() || record.status < 0 ||
        (!record.is_command() && record.kind != TraceKind::build)) {
        return;
    }
    const bool launch = record.kind == TraceKind::kernel;
    const auto found = successes_.find(subject_of(record.kind, launch ? process.text(record.subject) : ""));
    if (found == successes_.end()) {
        return;
    }
    const auto note = [](auto& tried, const auto& key) {
        if (const auto entry = tried.find(key); entry != tried.end()) {
            entry->second = true;
        }
    };
    ++found->second.count;
    // A refused CUDA launch has no build.
    note(found->second.attempts,
         Attempt{launch && !record.has(TraceRecord::from_cupti) ? record.sample : 0, record.offset});
    note(found->second.work_items, record.size);
}

bool FailedCalls::is_probe(const Kind& kind, const Attempt& attempt, const Tries& tries,
                           std::int64_t runs) const {
    const Successes& worked = successes_.at(subject_of(kind.call, kind.kernel));
    if (worked.count == 0) {
        return false;
    }
    const bool known = attempt.second != 0;
    if (kind.call == TraceKind::build) {
        // A binary names no kernels. It is tried from a cache, or for one of several kinds of card.
        return !known || worked.attempts.at(attempt);
    }
    if (kind.call != TraceKind::kernel) {
        return kind.cause == FailureCause::no_memory;  // drivers allocate on first use
    }
    // Under OpenCL, the very launch that fails only now and then is no question about the device's limits.
    const bool intermittent = known && attempt.first != 0 && worked.attempts.at(attempt);
    return kind.cause == FailureCause::shape && !intermittent &&
           (tries.count <= most_tries_of_a_probe * runs || worked.work_items.at(tries.work_items));
}

Findings FailedCalls::findings(const TraceManifest& manifest, std::int64_t calls) const {
    Findings findings;
    std::int64_t all = 0;
    for (const auto& [kind, attempts] : failures_) {
        std::int64_t probes = 0;
        std::int64_t failed = 0;
        for (const auto& [attempt, tries] : attempts) {
            (is_probe(kind, attempt, tries, manifest.runs()) ? probes : failed) += tries.count;
        }
        all += probes + failed;
        if (probes > 0) {
            findings.push_back(probe_finding(kind, probes));
        }
        if (failed > 0) {
            findings.push_back(
                loses_work(kind)
                    ? lost_work_finding(kind, failed, successes_.at(subject_of(kind.call, kind.kernel)).count)
                : kind.call == TraceKind::profiling_query ? failed_query_finding(kind, failed)
                                                          : failure_finding("failed", kind, failed));
        }
    }
    std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
        return std::tuple(finding.fault.has_value(), !finding.headline.empty(), finding.value);
    });
    for (std::size_t index = 1; index < findings.size(); ++index) {
        findings[index].headline.clear();
    }
    findings.push_back(calls_finding(manifest, calls, all));
    return findings;
}

}  // namespace tickproof::trace
