#include <algorithm>
#include <cmath>

#include "judge/events/stamp_audit.hpp"
#include "stats/tick.hpp"
#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

// One tick is coarser than another when it is clearly so, and not just rounded differently.
constexpr double clearly_coarser = 1.5;
// Host clocks themselves step by a few nanoseconds, whatever they claim.
constexpr double negligible_ns = 50;

// A trial whose stamps lie far apart can miss a tick, but none invents one, so the upper quartile is taken.
double upper_tick(std::vector<double> ticks) {
    std::ranges::sort(ticks);
    return ticks.empty() ? NAN : ticks[ticks.size() * 3 / 4];
}

using TrialTicks = std::vector<StampAudit::TrialTick>;

double usual_tick(std::span<const StampAudit::TrialTick> trials) {
    std::vector<double> ticks(trials.size());
    std::ranges::transform(trials, ticks.begin(), &StampAudit::TrialTick::tick_ns);
    return upper_tick(ticks);
}

TrialTicks youngest_first(const StampAudit& audit, Stamp stamp) {
    TrialTicks trials = audit.trial_ticks.contains(stamp) ? audit.trial_ticks.at(stamp) : TrialTicks{};
    std::ranges::sort(trials, {}, &StampAudit::TrialTick::context_age_ns);
    return trials;
}

// Of the trials in young contexts, or of the youngest.
double young_tick(const TrialTicks& trials) {
    constexpr double young_ns = 4 * second;
    const auto young = static_cast<std::size_t>(
        std::ranges::count_if(trials, [](const auto& trial) { return trial.context_age_ns < young_ns; }));
    return usual_tick(std::span(trials).first(std::min(std::max<std::size_t>(young, 1), trials.size())));
}

Finding tick_finding(const FindingKind& kind, const std::string& subject, double tick_ns, double claimed_ns) {
    if (std::isnan(tick_ns)) {
        return kind.no_answer(fmt::format("{} moved too seldom to show a tick.", subject));
    }
    const bool coarse = tick_ns > std::max(clearly_coarser * claimed_ns, negligible_ns);
    return kind.finding(
        {.verdict = coarse ? Grade::limited : Grade::trusted,
         .value = tick_ns,
         .summary = fmt::format("{} step by {}; the driver claims {}.", subject, show_time(tick_ns),
                                show_time(claimed_ns)),
         .remedy = coarse ? fmt::format("Treat differences under {} as noise.", show_time(2 * tick_ns)) : "",
         .key = coarse,
         .details = {{"claimed_ns", claimed_ns}}});
}

Finding aged_tick_finding(const TrialTicks& trials) {
    constexpr std::size_t oldest_trials = 3;
    if (trials.size() < 2 * oldest_trials) {
        return aged_tick_kind.no_answer("Too few trials showed a tick to compare young contexts with old.");
    }
    const std::span<const StampAudit::TrialTick> oldest = std::span(trials).last(oldest_trials);
    const double aged_ns = usual_tick(oldest);
    const double young_ns = usual_tick(std::span(trials).first(std::max(oldest_trials, trials.size() / 8)));
    const bool grew = aged_ns > std::max(clearly_coarser * young_ns, negligible_ns);
    return aged_tick_kind.finding(
        {.verdict = grew ? Grade::limited : Grade::trusted,
         .value = aged_ns,
         .summary = grew ? fmt::format("The tick is {} in a new context and {} in one that is {} old.",
                                       show_time(young_ns), show_time(aged_ns),
                                       show_time(oldest.front().context_age_ns))
                         : fmt::format("The tick has not worsened in a context that is {} old.",
                                       show_time(oldest.front().context_age_ns)),
         .remedy = grew ? "Long-running programs get coarser timings; allow for the larger tick." : "",
         .key = grew});
}

// One from each trial that shows a tick.
template <typename TickOf>
std::vector<double> ticks_of_trials(const Readings& readings, const std::string& prefix, TickOf tick_of) {
    std::vector<double> ticks;
    for (const Reading& reading : readings.starting(prefix)) {
        if (const std::optional<double> tick_ns = tick_of(reading)) {
            ticks.push_back(*tick_ns);
        }
    }
    return ticks;
}

std::optional<double> end_tick(const Reading& reading) {
    return seen_tick(events_of(reading.samples()), Stamp::end).tick_ns;
}

std::optional<double> host_tick(const Reading& reading) {
    std::vector<std::int64_t> steps;
    for (const Sample& sample : reading.samples()) {
        steps.push_back(sample.host_enqueued_ns - sample.host_begin_ns);
    }
    return find_tick(steps);
}

Finding host_tick_finding(const Readings& readings) {
    const double tick_ns = upper_tick(ticks_of_trials(readings, "kernel/short", host_tick));
    if (std::isnan(tick_ns)) {
        return host_tick_kind.not_measured(readings.why_missing("kernel/short"));
    }
    return host_tick_kind.finding(
        {.value = tick_ns, .summary = fmt::format("Host time steps by {}.", show_time(tick_ns))});
}

Finding clock_rate_finding(const StampAudit& audit) {
    std::vector<double> lows;
    std::vector<double> highs;
    for (const RateBounds& rate : audit.rates) {
        // Short-lived processes bound the rate too loosely to say anything.
        if (rate.high - rate.low < 4 * rate_tolerance * rate.high) {
            lows.push_back(rate.low);
            highs.push_back(rate.high);
        }
    }
    if (lows.empty()) {
        return rate_kind.no_answer("No process ran long enough to bound the event clock's rate.");
    }
    const RateBounds rate{median(lows), median(highs)};
    return rate_kind.finding(
        {.value = rate.middle(),
         .interval = {{rate.low, rate.high}},
         .summary = fmt::format(
             "The event clock runs between {:+.0f} and {:+.0f} parts per million from the host's rate.",
             1e6 * (rate.low - 1), 1e6 * (rate.high - 1))});
}

Finding duration_rate_finding(const Readings& readings, const std::string& command) {
    const FindingKind kind = growth_kind.named(command);
    const std::string job = longest_job(command);
    const std::optional<Estimate> growth = event_growth(readings, command);
    if (!growth) {
        return kind.not_measured(readings.of(job).empty()
                                     ? readings.why_missing(job)
                                     : fmt::format("No {} lasts long enough to show a rate.", command));
    }
    Finding finding = kind.estimated(*growth);
    grade_within(finding, 1 - growth_tolerance, 1 + growth_tolerance,
                 "Part of this command's cost lies outside its event; use host time for the whole cost.");
    finding.summary = fmt::format("As a {} grows, its event time grows by {:.3f} of what its host time does.",
                                  command, *finding.value);
    return finding;
}

// A driver that stages a transfer through its own memory may leave that part out of the event.
Finding uncovered_finding(const Readings& readings, const std::string& command) {
    constexpr double noticeable_launch_costs = 3;
    const auto gap_of = [](const Reading& reading, int variant) {
        return median(Rung{reading.values(Channel::host, variant), reading.values(Channel::event, variant)}
                          .errors_ns());
    };
    const std::vector<double> fixed =
        readings.per_process(command + "/small", [&](const Reading& reading) { return gap_of(reading, 0); });
    const std::vector<double> large = readings.per_process(
        command + "/large", [&](const Reading& reading) { return gap_of(reading, reading.last_variant()); });
    const FindingKind kind = uncovered_kind.named(command);
    if (fixed.empty() || large.empty()) {
        return kind.not_measured(readings.why_missing(command));
    }
    Finding finding = kind.estimated(estimate_positive(large));
    grade_within(finding, 0, noticeable_launch_costs * median(fixed),
                 "Event time is the device's share alone; use host time for what the transfer costs you.");
    finding.summary = fmt::format(
        "A {}'s host time exceeds its event time by {} at the smallest size, and by {} at the largest.",
        command, show_time(median(fixed)), show_time(*finding.value));
    return finding;
}

}  // namespace

Findings clock_findings(const Readings& readings) {
    const bool stamped = readings.device().capabilities.stamps;
    const std::span<const char* const> commands = commands_of(readings.device());
    if (!readings.events_trusted()) {
        const bool checked = !readings.audit().suites.empty();
        const auto without = [&](const FindingKind& kind) {
            return checked ? untrusted_event_finding(kind) : kind.not_measured(readings.why_missing(""));
        };
        return stamped ? Findings{without(tick_kind), without(rate_kind), host_tick_finding(readings)}
                       : Findings{without(tick_kind), host_tick_finding(readings)};
    }
    const StampAudit& audit = readings.audit();
    const double claimed_ns = audit.ticks.claimed_ns;
    const TrialTicks ends = youngest_first(audit, Stamp::end);
    Findings findings{
        tick_finding(tick_kind, stamped ? "Event stamps" : "Event times", young_tick(ends), claimed_ns),
        aged_tick_finding(ends), host_tick_finding(readings)};
    findings.front().key = true;
    findings.front().per_process = ticks_of_trials(readings, "kernel/short", end_tick);
    if (stamped) {
        findings.insert(findings.end() - 1, clock_rate_finding(audit));
        for (const auto& [stamp, subject] :
             {std::pair(Stamp::queued, "QUEUED stamps"), std::pair(Stamp::submit, "SUBMIT stamps"),
              std::pair(Stamp::start, "START stamps")}) {
            findings.push_back(tick_finding(stamp_tick_kind.named(std::string(name_of(stamp)), subject),
                                            subject, young_tick(youngest_first(audit, stamp)), claimed_ns));
        }
    }
    std::vector<std::string> others(commands.begin() + 1, commands.end());
    others.emplace_back("marker");
    for (const std::string& command : others) {
        const double tick_ns = upper_tick(ticks_of_trials(readings, command + "/", end_tick));
        findings.push_back(tick_finding(command_tick_kind.named(command),
                                        fmt::format("The {} of a {}", stamped ? "stamps" : "times", command),
                                        tick_ns, claimed_ns));
        findings.back().key = false;
    }
    for (const char* command : commands) {
        findings.push_back(duration_rate_finding(readings, command));
    }
    for (const char* command : commands.subspan(1)) {
        findings.push_back(uncovered_finding(readings, command));
    }
    return findings;
}

}  // namespace tickproof::suites::timers
