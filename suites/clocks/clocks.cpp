// Which host clock should time an interval, and how short may the interval be?
#include "clocks.hpp"

#include <algorithm>
#include <array>

namespace tickproof::suites::clocks {
namespace {

// The reference comes first, and the rest in order of preference.
constexpr std::array<Clock, 5> all_clocks{{
    {"raw", "CLOCK_MONOTONIC_RAW", Kind::reference},
    {"monotonic", "CLOCK_MONOTONIC", Kind::slewed},
    {"tsc", "TSC", Kind::counter},
    {"realtime", "CLOCK_REALTIME", Kind::stepped},
    {"cpu_time", "CLOCK_THREAD_CPUTIME_ID", Kind::per_thread},
}};

// Clocks are much the same in every process, so more would add little.
constexpr int processes = 3;

// A less preferred clock must be this many times finer to be advised, as it is where only one of them can be
// read without a system call.
constexpr double decisive_gain = 4;

Jobs plan(const Planning& planning) {
    if (planning.round != 1) {
        return {};
    }
    const std::int64_t effort = planning.profile.lone_effort();
    Jobs jobs;
    for (const Clock& clock : all_clocks) {
        // Two threads' CPU times have nothing to do with each other.
        const std::int64_t hand_overs = clock.kind == Kind::per_thread ? 0 : 4096 * effort;
        jobs.push_back({.name = std::string(clock.name),
                        .workload = workload::HostClock{.clock = std::string(clock.name),
                                                        .bursts = 32 * effort,
                                                        .reads_per_burst = 1024,
                                                        .uneven_reads = 384,
                                                        .brackets = 33 * effort,
                                                        .bracket_gap_ns = millisecond,
                                                        .hand_overs = hand_overs,
                                                        .hand_over_budget_ns = 50 * millisecond * effort},
                        .processes = processes});
    }
    return jobs;
}

struct Candidate {
    Clock clock;
    double cost_ns = 0;
    double tick_ns = 0;

    // An interval is wrong by up to one read and one tick.
    double floor_ns() const { return 100 * (cost_ns + tick_ns); }
};

bool has_fault(const Findings& findings) {
    return std::ranges::any_of(findings, [](const Finding& finding) { return finding.fault.has_value(); });
}

bool can_time_intervals(const Evidence& evidence) {
    const Kind kind = evidence.clock.kind;
    return kind != Kind::stepped && kind != Kind::per_thread && !evidence.cost_ns.empty() &&
           !evidence.tick_ns.empty();
}

Finding advise(const std::vector<Candidate>& sound, bool any_fault) {
    if (sound.empty() && any_fault) {
        Finding none = kinds::choice.finding(
            {.verdict = Grade::untrusted,
             .summary = "No host clock was shown fit to time an interval.",
             .remedy = "Put the clocks' faults right before trusting any timing from this machine."});
        none.unit.clear();  // it has no value
        return none;
    }
    if (sound.empty()) {
        return kinds::choice.not_measured(
            "No clock that can time an interval had its cost and tick measured.");
    }
    Candidate best = sound.front();
    for (const Candidate& candidate : sound) {
        if (decisive_gain * candidate.floor_ns() < best.floor_ns()) {
            best = candidate;
        }
    }
    return kinds::choice.finding(
        {.verdict = any_fault ? Grade::limited : Grade::trusted,
         .value = best.floor_ns(),
         .summary = fmt::format(
             "Time host code with {}: it costs {}, steps by {} and is good to 1% above {}.", best.clock.label,
             show_time(best.cost_ns), show_time(best.tick_ns), show_time(best.floor_ns())),
         .remedy = any_fault ? "Keep to this clock, because another has a fault." : "",
         .details = {{"clock", std::string(best.clock.name)}}});
}

Findings judge(const Readings& readings) {
    const std::vector<double> raw_ticks_ns = gather(readings, all_clocks.front(), 0).tick_ns;
    const double reference_tick_ns = raw_ticks_ns.empty() ? 0 : median(raw_ticks_ns);

    std::vector<Evidence> gathered;
    std::vector<Candidate> sound;
    Findings findings;
    for (const Clock& clock : all_clocks) {
        const Evidence& evidence = gathered.emplace_back(gather(readings, clock, reference_tick_ns));
        Findings grades = grade(evidence);
        if (can_time_intervals(evidence) && !has_fault(grades)) {
            sound.push_back({clock, estimate_positive(evidence.cost_ns).value, median(evidence.tick_ns)});
        }
        append(findings, std::move(grades));
    }

    Finding choice = advise(sound, has_fault(findings));
    choice.key = true;
    choice.figures = draw(gathered);
    findings.insert(findings.begin(), std::move(choice));
    return findings;
}

const Registration<Suite> registration{{
    .name = "clocks",
    .question = "Which host clock should time an interval, and how short may the interval be?",
    .position = 10,
    .plan = plan,
    .judge = judge,
    .findings = kinds::all,
    .exemptions = {{"*", "It runs no driver code, and its series are readings of clocks, not durations."}},
}};

}  // namespace
}  // namespace tickproof::suites::clocks
