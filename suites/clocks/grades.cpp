#include <algorithm>
#include <cmath>
#include <set>

#include "clocks.hpp"

namespace tickproof::suites::clocks {
namespace {

// A read from user space takes tens of ns; one that takes this long enters the kernel or crosses a bus.
constexpr double costly_read_ns = 200;
// 1% of the shortest launches.
constexpr double coarse_tick_ns = 100;
// Crystals are good to about this, so a larger correction means that NTP is catching up.
constexpr double notable_drift = 100e-6;
// The kernel may keep the time of interrupts out of a thread's CPU time.
constexpr double notable_cpu_time_drift = 0.01;
// With fewer, the threads hardly ever ran at once, and only a gross offset would have shown.
constexpr std::int64_t fewest_hand_overs = 100;
constexpr double ppm = 1e6;

constexpr std::string_view clocksource_remedy =
    "See which clocksource the kernel chose, and why, with `sudo dmesg | grep -iE 'tsc|clocksource'`.";

void limit(Finding& finding, std::string_view remedy) {
    finding.verdict = Grade::limited;
    finding.remedy = remedy;
}

void condemn(Finding& finding, Fault fault) {
    finding.verdict = Grade::untrusted;
    finding.fault = fault;
    finding.remedy = fmt::format("Do not time with it. {}", clocksource_remedy);
}

void blame_backward_step(Finding& finding, const Clock& clock) {
    if (clock.kind == Kind::stepped) {
        limit(finding, "This clock may be set at any moment, so time intervals with another.");
    } else {
        condemn(finding, Fault::order);
    }
}

Finding grade_cost(const Evidence& evidence, const FindingKind& kind) {
    if (evidence.cost_ns.empty()) {
        return kind.not_measured("The raw clock is too coarse to time a burst of reads.");
    }
    Finding finding = kind.estimated(estimate_positive(evidence.cost_ns));
    finding.summary = fmt::format("A read of {} costs {}.", evidence.clock.label, show_time(*finding.value));
    if (*finding.value > costly_read_ns) {
        limit(finding, fmt::format("Use it for intervals above {}, where a read is under 1%.",
                                   show_time(100 * *finding.value)));
    }
    return finding;
}

Finding grade_tick(const Evidence& evidence, const FindingKind& kind) {
    const Clock& clock = evidence.clock;
    // Load can keep a thread from earning a coarse tick of CPU time.
    if (evidence.stood_still && clock.kind != Kind::per_thread) {
        Finding finding =
            kind.finding({.summary = fmt::format("{} did not move while the raw clock did.", clock.label)});
        finding.unit.clear();  // it has no value
        condemn(finding, Fault::missing);
        return finding;
    }
    if (evidence.tick_ns.empty()) {
        return kind.no_answer(fmt::format("{} moved too seldom to show its tick.", clock.label));
    }
    const double tick_ns = median(evidence.tick_ns);
    Finding finding = kind.estimated({.value = tick_ns});
    std::string claim;
    if (evidence.claimed_tick_ns) {
        claim = fmt::format(" and claims {}", show_time(*evidence.claimed_tick_ns));
        finding.details["claimed_ns"] = *evidence.claimed_tick_ns;
    }
    finding.summary = fmt::format("{} steps by {}{}.", clock.label, show_time(tick_ns), claim);
    if (tick_ns > coarse_tick_ns) {
        limit(finding, fmt::format("Use it for intervals above {}, where a tick is under 1%.",
                                   show_time(100 * tick_ns)));
    }
    return finding;
}

Finding grade_order(const Evidence& evidence, const FindingKind& kind) {
    const Order& order = evidence.order;
    if (order.reads == 0) {
        return kind.not_measured(fmt::format("{} did not move.", evidence.clock.label));
    }
    Finding finding = kind.estimated({.value = std::max(0.0, -order.least_step_ns)});
    if (order.least_step_ns < 0) {
        finding.summary =
            fmt::format("{} went back by {} on one CPU.", evidence.clock.label, show_time(*finding.value));
        blame_backward_step(finding, evidence.clock);
    } else {
        finding.summary = fmt::format("{} never went back in {} on one CPU.", evidence.clock.label,
                                      show_count(order.reads, "read"));
    }
    return finding;
}

Finding grade_cross_cpu(const Evidence& evidence, const FindingKind& kind) {
    const Clock& clock = evidence.clock;
    if (evidence.allowed_cpus == 1) {
        return kind.not_measured("The run was allowed only one CPU.", "Run it on two or more.");
    }
    if (evidence.crossings.empty()) {
        return kind.not_measured(
            fmt::format("No reading of {} passed between two pinned threads.", clock.label),
            "Run it on a quieter machine that lets threads choose their CPU.");
    }
    const Crossing worst = std::ranges::min(evidence.crossings, {}, &Crossing::least_step_ns);
    Finding finding = kind.estimated({.value = std::max(0.0, -worst.least_step_ns)});
    if (worst.least_step_ns < 0) {
        finding.summary = fmt::format("{} went back by {} from CPU {} to CPU {}.", clock.label,
                                      show_time(*finding.value), worst.from_cpu, worst.to_cpu);
        blame_backward_step(finding, clock);
        return finding;
    }
    std::set<std::int64_t> visited;
    for (const Crossing& crossing : evidence.crossings) {
        visited.insert({crossing.from_cpu, crossing.to_cpu});
    }
    finding.summary =
        fmt::format("{} never went back in {} among {} of {} CPUs.", clock.label,
                    show_count(evidence.hand_overs, "hand-over"), visited.size(), evidence.allowed_cpus);
    if (std::ssize(visited) < evidence.allowed_cpus || evidence.hand_overs < fewest_hand_overs) {
        limit(finding, "Use `--profile nightly` or a quieter machine to test every CPU well.");
    }
    return finding;
}

std::string describe_drift(const Clock& clock, double drift_ppm) {
    const std::string amount =
        fmt::format("{} ppm {}", show_number(std::round(10 * std::abs(drift_ppm)) / 10),
                    drift_ppm < 0 ? "slower" : "faster");
    if (clock.kind == Kind::counter) {
        return fmt::format("{} runs {} late in a trial than early", clock.label, amount);
    }
    return fmt::format("{} runs {} than the raw clock{}", clock.label, amount,
                       clock.kind == Kind::per_thread ? " while its thread has a CPU" : "");
}

std::string_view drift_remedy(Kind kind) {
    if (kind == Kind::counter) {
        return "Its rate is not constant, so time with CLOCK_MONOTONIC_RAW.";
    }
    if (kind == Kind::per_thread) {
        return "It leaves out interrupts and time that others took, so do not read it as elapsed time.";
    }
    return "NTP is adjusting it, so time with CLOCK_MONOTONIC_RAW.";
}

Finding grade_drift(const Evidence& evidence, const FindingKind& kind) {
    const Clock& clock = evidence.clock;
    if (evidence.drifts.empty()) {
        return kind.not_measured(fmt::format("{} did not move.", clock.label));
    }
    std::vector<double> values_ppm;
    std::vector<double> errors;
    double proven = 0;
    for (const Drift& drift : evidence.drifts) {
        values_ppm.push_back(drift.value * ppm);
        errors.push_back(drift.error);
        proven = std::max(proven, std::abs(drift.value) - drift.error);
    }
    const double notable = clock.kind == Kind::per_thread ? notable_cpu_time_drift : notable_drift;
    const double error = median(errors);
    if (proven <= notable && !(error <= notable)) {
        return kind.no_answer(fmt::format("Slow reads or coarse ticks blur the rate of {} by {}.",
                                          clock.label, show_percent(error)),
                              "Use `--profile nightly`, which watches it for longer.");
    }
    Finding finding = kind.estimated(estimate(values_ppm));
    if (finding.interval) {
        // Processes can agree exactly and still share the brackets' error.
        finding.interval->front() -= error * ppm;
        finding.interval->back() += error * ppm;
    }
    finding.summary = fmt::format("{}, give or take {} ppm.", describe_drift(clock, *finding.value),
                                  show_number(std::ceil(error * ppm)));
    if (proven > notable) {
        limit(finding, drift_remedy(clock.kind));
    }
    return finding;
}

Finding grade_rate(const Evidence& evidence, const FindingKind& kind) {
    // Well above the error of one process's rate, which is a few ppm.
    constexpr double notable_rate_spread = 1e-3;
    const std::vector<double>& rates = evidence.counts_per_ns;
    if (rates.empty()) {
        return kind.not_measured(fmt::format("{} did not move.", evidence.clock.label));
    }
    Finding finding = kind.estimated(estimate(rates));
    finding.summary =
        fmt::format("{} counts at {:.6g} GHz by the raw clock.", evidence.clock.label, *finding.value);
    if (maximum(rates) - minimum(rates) > notable_rate_spread * *finding.value) {
        limit(finding, drift_remedy(Kind::counter));
    }
    return finding;
}

}  // namespace

Findings grade(const Evidence& evidence) {
    Findings findings;
    const Clock& clock = evidence.clock;
    const auto add = [&](const FindingKind& property, const auto& grader) {
        const FindingKind kind = property.named(std::string(clock.name), std::string(clock.label));
        findings.push_back(evidence.why_missing.empty() ? grader(evidence, kind)
                                                        : kind.not_measured(evidence.why_missing));
    };
    add(clock.kind == Kind::reference ? kinds::raw_cost : kinds::cost, grade_cost);
    add(kinds::tick, grade_tick);
    add(kinds::order, grade_order);
    if (clock.kind != Kind::per_thread) {
        add(kinds::cross_cpu, grade_cross_cpu);
    }
    if (clock.kind != Kind::reference) {
        add(kinds::drift, grade_drift);
    }
    if (clock.kind == Kind::counter) {
        add(kinds::rate, grade_rate);
    }
    return findings;
}

}  // namespace tickproof::suites::clocks
