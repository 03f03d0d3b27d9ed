#include "size_findings.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/counts/count_totals.hpp"
#include "judge/events/stamp_audit.hpp"
#include "model/workloads.hpp"

namespace tickproof::suites::user {
namespace {

// An interval within this is finer than the 3% at which comparisons call a change.
constexpr double widest_trusted_margin = 0.02;
constexpr double coarsest_trusted_tick = 0.01;
// A bias that is learnt apart misses by about this share of itself, and alike in every process.
constexpr double unpaired_bias_error = 0.1;

struct Caveat {
    std::string name;
    std::string clause;
    std::string remedy;
};

double margin_of(const Estimate& estimate) {
    return estimate.interval ? (*estimate.interval)[1] - estimate.value : INFINITY;
}

// To the margin's first digit, where that is finer than the usual three.
std::string show_time_to(double ns, double margin_ns) {
    if (!(margin_ns > 0 && ns >= microsecond && ns > 100 * margin_ns)) {
        return show_time(ns);
    }
    const auto [unit_ns, unit] = ns >= second        ? std::pair(1e9, "s")
                                 : ns >= millisecond ? std::pair(1e6, "ms")
                                                     : std::pair(1e3, "µs");
    const int decimals = -static_cast<int>(std::floor(std::log10(std::max(margin_ns, 1.0) / unit_ns)));
    return fmt::format("{:.{}f} {}", ns / unit_ns, std::max(0, decimals), unit);
}

std::string fingerprint(const Job& job) {
    return fmt::format("{} {}", job.workload.as<workload::UserKernel>().kernel, source_checksum(job));
}

std::vector<Caveat> caveats_of(const Readings& readings, const Timings& timings) {
    const auto labelled = [](const char* label) {
        return [label](const Reading& reading) { return reading.trial->labels.contains(label); };
    };
    std::vector<Caveat> caveats;
    const Job& job = *timings.trials.front().job;
    if (std::ssize(timings.trials) < job.processes) {
        caveats.push_back(
            {"incomplete",
             fmt::format("only {} of {} processes gave a time", timings.trials.size(), job.processes),
             "See why the other trials failed."});
    }
    if (!readings.events_trusted()) {
        caveats.push_back({"host_time", "the event timer is untrusted, so this is host time",
                           "Do not time this device with events."});
    }
    const double tick_ns = readings.events_trusted() ? readings.audit().ticks.of(Stamp::end) : 0;
    const Estimate time = timings.corrected.value_or(timings.raw);
    const double bias_ns = timings.raw.value - time.value;
    if (!timings.corrected) {
        caveats.push_back(
            {"uncorrected", "the timer's bias was not learnt", "See why the bias trials failed."});
    } else if (time.value < bias_ns || tick_ns > coarsest_trusted_tick * time.value) {
        caveats.push_back({"too_short", "too short for this timer", "Give each launch more work."});
    } else if (!timings.paired && unpaired_bias_error * bias_ns > widest_trusted_margin * time.value) {
        caveats.push_back(
            {"rough_bias", "the bias is large for one that was learnt apart", "Give each launch more work."});
    }
    if (margin_of(time) > widest_trusted_margin * time.value) {
        caveats.push_back({"noisy", "wider than ±" + show_percent(widest_trusted_margin),
                           "Use a quieter machine or a longer profile."});
    }
    if (timings.shape && !timings.shape->discard) {
        caveats.push_back({"unsteady", "it does not settle", "Look for throttling or other load."});
    }
    if (!std::ranges::all_of(timings.trials, labelled("verified"))) {
        caveats.push_back({"unverified", "the output is unverified",
                           "Give a buffer an `expect` that differs from its initial content."});
    }
    if (std::ranges::any_of(timings.trials, labelled("in_place"))) {
        caveats.push_back({"in_place", "it works in place, so later launches see changed inputs",
                           "Write to a buffer without `init`, unless the data cannot affect the time."});
    }
    return caveats;
}

}  // namespace

std::string show_estimate(const Estimate& time_ns) {
    const double margin_ns = margin_of(time_ns);
    return time_ns.interval ? show_time_to(time_ns.value, margin_ns) + " ± " + show_time(margin_ns)
                            : show_time(time_ns.value);
}

Findings time_findings(const Readings& readings, const FindingKind& corrected_kind,
                       const FindingKind& raw_kind, const std::string& subject, const Timings& timings) {
    Finding raw = raw_kind.estimated(timings.raw);
    raw.details["timer"] = std::string(readings.events_trusted() ? "event" : "host");
    raw.summary = fmt::format("{} reads {} before correction.", subject, show_estimate(timings.raw));
    std::vector<std::string> clauses;
    for (const Caveat& caveat : caveats_of(readings, timings)) {
        raw.verdict = Grade::limited;
        raw.details[caveat.name] = true;
        raw.remedy += (raw.remedy.empty() ? "" : " ") + caveat.remedy;
        clauses.push_back("; " + caveat.clause);
    }
    if (!timings.corrected) {
        raw.key = true;
        return {raw, corrected_kind.not_measured(readings.why_missing(bias_job))};
    }
    Finding corrected = corrected_kind.finding(raw);
    corrected.value = timings.corrected->value;
    corrected.interval = timings.corrected->interval;
    corrected.per_process = timings.corrected->per_process;
    corrected.details["paired"] = timings.paired;
    // A change of method must not pass for a change in the kernel's time.
    corrected.work = fingerprint(*timings.trials.front().job) +
                     (timings.paired ? "" : ", bias learnt apart") +
                     (readings.events_trusted() ? "" : ", by host time");
    corrected.summary =
        fmt::format("{} takes {} (raw {}){}.", subject, show_estimate(*timings.corrected),
                    show_time_to(timings.raw.value, margin_of(*timings.corrected)), fmt::join(clauses, ""));
    if (raw.verdict == Grade::trusted &&
        std::abs(timings.raw.value - timings.corrected->value) > widest_trusted_margin * timings.raw.value) {
        raw.verdict = Grade::limited;
        raw.remedy = "Use the corrected time.";
    }
    return {corrected, raw};
}

Finding warmup_finding(const FindingKind& kind, const std::string& subject, const Timings& timings) {
    if (!timings.shape) {
        return kind.not_measured(subject + " ran too few times to show a warm-up.");
    }
    const SeriesShape& shape = *timings.shape;
    Finding finding = kind.finding({.details = {{"class", std::string(name_of(shape.kind))}}});
    if (shape.discard) {
        finding.value = static_cast<double>(*shape.discard);
        finding.summary =
            *shape.discard == 0
                ? subject + " is steady from the first launch."
                : fmt::format("{} warms up from {} to {}: discard {}.", subject, show_time(shape.early),
                              show_time(shape.late),
                              show_count(static_cast<std::int64_t>(*shape.discard), "launch", "launches"));
    } else {
        finding.verdict = Grade::limited;
        finding.summary =
            fmt::format("{} {}, and ends at {}.", subject,
                        shape.kind == SeriesClass::slowdown ? "slows down" : "has no steady state",
                        show_time(shape.late));
        finding.remedy = "Discarding launches cannot help; look for throttling or other load.";
    }
    return finding;
}

Finding counters_finding(const Readings& readings, const FindingKind& kind, const std::string& subject,
                         const std::string& job) {
    const std::vector<Reading> trials = readings.of(job);
    if (trials.empty()) {
        return kind.not_measured(readings.why_missing(job));
    }
    std::map<std::string, std::vector<double>> per_launch;
    for (const Reading& reading : trials) {
        std::set<std::string> events;
        for (const Count& count : reading.trial->counts) {
            events.insert(count.event);
        }
        for (const std::string& event : events) {
            if (const std::optional<double> total = total_of(reading.trial->counts, event).value) {
                per_launch[event].push_back(*total / static_cast<double>(reading.samples().size()));
            }
        }
    }
    if (per_launch.empty()) {
        return kind.not_measured("No counter could be read.", "`tickproof doctor` says why.");
    }
    Finding finding = kind.finding(
        {.verdict = Grade::limited,
         .value = static_cast<double>(per_launch.size()),
         .remedy = "These include the driver's work on the host; the counters suite grades them."});
    std::vector<std::string> shown;
    for (const auto& [event, values] : per_launch) {
        finding.details["per_launch/" + event] = mean(values);
        shown.push_back(fmt::format("{} {}", event, show_number(mean(values))));
    }
    finding.summary = fmt::format("A launch of {} counts {}.", subject, fmt::join(shown, ", "));
    return finding;
}

}  // namespace tickproof::suites::user
