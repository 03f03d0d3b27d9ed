#include <algorithm>
#include <cmath>
#include <set>

#include "judge/counts/count_totals.hpp"
#include "judge/events/stamp_audit.hpp"
#include "user.hpp"

namespace tickproof::suites::user {
namespace {

struct Caveat {
    std::string name;
    std::string clause;
    std::string remedy;
};

// Even the interval's upper end can be below zero, by as much as the correction is off.
double upper_bound_ns(const Estimate& time_ns) {
    return std::abs(time_ns.value) + (time_ns.interval ? margin_of(time_ns) : 0);
}

// For a finding's label.
std::string place_words(const Point& point) {
    const std::string axes = point.user.axes.empty() ? "its one size" : point.axis_words();
    return point.user.label.empty() ? axes : fmt::format("{} in {}", axes, point.user.label);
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

std::vector<Caveat> caveats_of(const Readings& readings, const Timings& timings, bool warm) {
    const auto labelled = [](const char* label) {
        return [label](const Reading& reading) { return reading.trial->labels.contains(label); };
    };
    std::vector<Caveat> caveats;
    if (std::ssize(timings.raw_ns) < timings.planned_processes) {
        caveats.push_back({"incomplete",
                           fmt::format("only {} of {} processes gave a time", timings.raw_ns.size(),
                                       timings.planned_processes),
                           "See why the other trials failed."});
    }
    if (!readings.events_trusted()) {
        caveats.push_back({"host_time", "the event timer is untrusted, so this is host time",
                           "Do not time this device with events."});
    }
    const Estimate time = timings.corrected().value_or(timings.raw());
    const double bias_ns = timings.raw().value - time.value;
    if (timings.corrected_ns.empty()) {
        caveats.push_back(
            {"uncorrected", "the timer's bias was not learnt", "See why the bias trials failed."});
    } else if (is_too_short(time.value, bias_ns, timings.tick_ns)) {
        caveats.push_back({"too_short", "too short for this timer", "Give each launch more work."});
    } else if (!timings.paired && is_rough_bias(time.value, bias_ns)) {
        caveats.push_back({"rough_bias",
                           "the timer's bias is over a fifth of this time and was measured separately, so "
                           "the time may be a few percent off",
                           "Give each launch more work."});
    }
    if (margin_of(time) > widest_trusted_margin * time.value) {
        caveats.push_back(
            {"noisy", "wider than ±" + show_percent(widest_trusted_margin),
             warm ? "Use --precision, or a quieter machine." : "Use a quieter machine or a longer profile."});
    }
    if (const double precision = readings.plan().precision;
        precision > 0 && warm && margin_of(time) > precision * time.value) {
        caveats.push_back({"imprecise", "it did not come within ±" + show_percent(precision),
                           "Raise --precision-time. An interval is never narrower than the largest of the "
                           "timer's tick, 0.12 µs and 0.1%."});
    }
    if (timings.shape && !timings.shape->discard) {
        caveats.push_back({"unsteady", "it does not settle", "Look for throttling or other load."});
    }
    if (!std::ranges::all_of(timings.trials, labelled("verified"))) {
        caveats.push_back({"unverified", "the output is unverified",
                           "Give a buffer an `expect` that differs from its initial content."});
    }
    if (std::ranges::any_of(timings.trials, labelled("in_place"))) {
        caveats.push_back({"in_place",
                           "it changes inputs that are not restored, so later launches see other data",
                           "Take out `restore = false`, unless the data cannot affect the time."});
    }
    return caveats;
}

Finding corrected_finding(const Readings& readings, const FindingKind& kind, const Point& point,
                          const std::string& subject, const Timings& timings,
                          const std::vector<Caveat>& caveats) {
    const Estimate time = timings.corrected().value();
    Finding finding = kind.estimated(above_zero(time));
    finding.details["paired"] = timings.paired;
    if (is_only_a_bound(time)) {
        finding.details["upper_bound"] = upper_bound_ns(time);
    }
    // A change of method must not pass for a change in the kernel's time. On a CPU device, load decides
    // whether a kernel's own clock is steady enough for pairing, and the tolerances dwarf the difference.
    const std::string apart = timings.paired ? "" : ", bias learnt apart";
    const std::string by_host = readings.events_trusted() ? "" : ", by host time";
    finding.method = (readings.device().kind == DeviceKind::cpu ? "" : apart) + by_host;
    finding.work = fmt::format("{} {}{}{}", point.user.kernel, point.user.source_checksum, apart, by_host);
    finding.summary = fmt::format("{} takes {} (raw {})", subject, show_estimate(time),
                                  show_time_to(timings.raw().value, margin_of(time)));
    for (const Caveat& caveat : caveats) {
        finding.summary += "; " + caveat.clause;
    }
    finding.summary += '.';
    return finding;
}

void note_circumstances(Finding& finding, const Readings& readings, const Point& point,
                        const Timings& timings, const std::vector<Caveat>& caveats) {
    finding.details["timer"] = std::string(readings.events_trusted() ? "event" : "host");
    if (timings.trials.front().trial->labels.contains("restored")) {
        finding.details["restored"] = true;
    }
    for (const std::string& axis : point.user.axes) {
        finding.details["axis/" + axis] = point.value_of(axis).value_or("");
    }
    for (const Caveat& caveat : caveats) {
        finding.verdict = Grade::limited;
        finding.details[caveat.name] = true;
        finding.remedy += (finding.remedy.empty() ? "" : " ") + caveat.remedy;
    }
}

// The corrected time, and then the raw one if there is any.
Findings case_findings(const Readings& readings, const Point& point, bool warm) {
    const char* const cache = warm ? "warm" : "cold";
    const std::string name = fmt::format("{}/{}", point.id(), cache);
    const FindingKind kind = (warm ? kinds::warm : kinds::cold).named(point.id(), place_words(point));
    const std::optional<Timings>& timings = warm ? point.warm : point.cold;
    if (!timings) {
        return {kind.not_measured(readings.why_missing(point.fault ? point.id() + "/" : name))};
    }
    const std::string subject = fmt::format("{}, {},", point.subject(), cache);
    const std::vector<Caveat> caveats = caveats_of(readings, *timings, warm);
    Finding raw = kinds::raw.named(name).estimated(timings->raw());
    raw.summary = fmt::format("{} reads {} before correction.", subject, show_estimate(timings->raw()));
    note_circumstances(raw, readings, point, *timings, caveats);
    if (timings->corrected_ns.empty()) {
        raw.key = true;
        return {kind.not_measured(readings.why_missing(bias_job)), raw};
    }
    Finding corrected = corrected_finding(readings, kind, point, subject, *timings, caveats);
    note_circumstances(corrected, readings, point, *timings, caveats);
    if (raw.verdict == Grade::trusted &&
        std::abs(*raw.value - *corrected.value) > widest_trusted_margin * *raw.value) {
        raw.verdict = Grade::limited;
        raw.remedy = "Use the corrected time.";
    }
    return {corrected, raw};
}

// A cold launch ends with its last writes still in the cache. A warm one pays for those of the launch before,
// so it can be the longer.
void note_write_back(Finding& cold, const Readings& readings, const Timings& timings, Standing& standing) {
    cold.details["flush_bytes"] = minimum(timings.trials.front().series("flush_bytes"));
    const std::optional<Estimate> extra = write_back(readings, timings);
    // A kernel cannot write so much faster than memory takes it; more is the noise of the flush.
    constexpr double most_kernel_times = 4;
    if (cold.value && extra && extra->value > margin_of(*extra) &&
        extra->value > widest_trusted_margin * *cold.value &&
        extra->value < most_kernel_times * *cold.value) {
        standing.write_back_ns = extra->value;
        cold.details["write_back"] = extra->value;
        cold.summary +=
            fmt::format(" Its last writes then take {} more to reach memory.", show_time(extra->value));
    }
}

Finding warmup_finding(const FindingKind& kind, const std::string& subject, const Timings& timings) {
    if (!timings.shape) {
        return kind.no_answer(subject + " ran too few times to show a warm-up.");
    }
    const SeriesShape& shape = *timings.shape;
    Finding finding = kind.finding({.details = {{"class", std::string(name_of(shape.kind))}}});
    finding.incidental = true;  // a slow kernel may have too few launches in another run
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
            if (const std::optional<double> total = tickproof::total_of(reading.trial->counts, event).value) {
                per_launch[event].push_back(*total * (reading.last_variant() + 1) /
                                            static_cast<double>(reading.samples().size()));
            }
        }
    }
    if (per_launch.empty()) {
        return kind.not_measured("No counter could be read.", "`tickproof doctor` says why.");
    }
    Finding finding = kind.finding(
        {.verdict = Grade::limited,
         .value = static_cast<double>(per_launch.size()),
         .remedy = fmt::format(
             "These include the driver's work on the host{}; the counters suite grades them.",
             trials.front().trial->labels.contains("restored") ? ", and restoring the inputs" : "")});
    std::vector<std::string> shown;
    for (const auto& [event, values] : per_launch) {
        finding.details["per_launch/" + event] = mean(values);
        shown.push_back(fmt::format("{} {}", event, show_number(mean(values))));
    }
    finding.summary = fmt::format("A launch of {} counts {}.", subject, fmt::join(shown, ", "));
    return finding;
}

}  // namespace

bool is_only_a_bound(const Estimate& time_ns) {
    return (time_ns.interval ? (*time_ns.interval)[0] : time_ns.value) <= 0;
}

Estimate above_zero(Estimate time_ns) {
    if (is_only_a_bound(time_ns)) {
        time_ns.interval = {0, upper_bound_ns(time_ns)};
    }
    time_ns.value = std::max(0.0, time_ns.value);
    std::ranges::for_each(time_ns.per_process, [](double& value) { value = std::max(0.0, value); });
    return time_ns;
}

std::string show_estimate(const Estimate& time_ns) {
    if (is_only_a_bound(time_ns)) {
        return "under " + show_time(upper_bound_ns(time_ns));
    }
    const double margin_ns = margin_of(time_ns);
    // A wide interval is far from even about its value.
    if (time_ns.interval && margin_ns > time_ns.value / 5) {
        return fmt::format("{} ({} to {})", show_time(time_ns.value), show_time(time_ns.interval->front()),
                           show_time(time_ns.interval->back()));
    }
    return time_ns.interval ? show_time_to(time_ns.value, margin_ns) + " ± " + show_time(margin_ns)
                            : show_time(time_ns.value);
}

Findings time_findings(const Readings& readings, const Point& point, Standing& standing) {
    // It has no time to compare, so a sweep with such a point can pass.
    if (!point.user.refusal.empty()) {
        return {kinds::refused.named(point.id(), place_words(point))
                    .no_answer(as_sentence(refusal_words(point.user)), point.user.remedy)};
    }
    Findings findings = case_findings(readings, point, true);
    if (standing.rank != Standing::Rank::none) {
        findings.front().details["rank"] =
            std::string(standing.rank == Standing::Rank::fastest ? "fastest" : "tied");
    }
    if (point.warm) {
        const std::string subject = point.subject() + ", warm,";
        std::ranges::transform(caveats_of(readings, *point.warm, true), std::back_inserter(standing.caveats),
                               &Caveat::name);
        for (std::size_t index = 0; index < std::min(point.user.launches.size(), point.launches.size());
             ++index) {
            const std::string& name = point.user.launches[index];
            if (const Timings& launch = point.launches[index]; !launch.corrected_ns.empty()) {
                const std::vector<Caveat> caveats = caveats_of(readings, launch, false);
                findings.push_back(corrected_finding(
                    readings, kinds::launch.named(point.id(), place_words(point)).named(name), point,
                    fmt::format("In {} {}", subject, name), launch, caveats));
                note_circumstances(findings.back(), readings, point, launch, caveats);
            }
        }
        findings.push_back(
            warmup_finding(kinds::warmup.named(point.id(), place_words(point)), subject, *point.warm));
        if (const std::string job = point.id() + "/counted"; readings.planned(job)) {
            findings.push_back(counters_finding(
                readings, kinds::counters.named(point.id(), place_words(point)), subject, job));
        }
    }
    Findings cold = case_findings(readings, point, false);
    if (point.cold) {
        note_write_back(cold.front(), readings, *point.cold, standing);
        for (const Caveat& caveat : caveats_of(readings, *point.cold, false)) {
            if (std::ranges::count(standing.caveats, caveat.name) == 0) {
                standing.cold_caveats.push_back("cold " + caveat.name);
            }
        }
    }
    append(findings, std::move(cold));
    return findings;
}

}  // namespace tickproof::suites::user
