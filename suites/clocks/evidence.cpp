#include <algorithm>
#include <cmath>
#include <span>

#include "clocks.hpp"
#include "stats/summary.hpp"
#include "stats/tick.hpp"

namespace tickproof::suites::clocks {
namespace {

// Realtime readings are too large for a double to hold to the ns, so series are read as integers.
using Integers = std::span<const std::int64_t>;

Integers integers(const Reading& reading, const std::string& name) {
    const auto found = reading.trial->series.find(name);
    return found == reading.trial->series.end() ? Integers{} : found->second;
}

std::int64_t step_between(std::int64_t from, std::int64_t to) {
    return elapsed(static_cast<std::uint64_t>(from), static_cast<std::uint64_t>(to));
}

std::vector<std::int64_t> steps_of(Integers readings) {
    std::vector<std::int64_t> steps;
    for (std::size_t next = 1; next < readings.size(); ++next) {
        steps.push_back(step_between(readings[next - 1], readings[next]));
    }
    return steps;
}

// The bracketed readings of one trial.
class Brackets {
public:
    explicit Brackets(const Reading& reading)
        : before_ns_(integers(reading, "bracket_before_ns")),
          readings_(integers(reading, "bracket_reading")),
          after_ns_(integers(reading, "bracket_after_ns")) {}

    std::size_t size() const { return std::min({before_ns_.size(), readings_.size(), after_ns_.size()}); }

    double advance(std::size_t from, std::size_t to) const {
        return static_cast<double>(step_between(readings_[from], readings_[to]));
    }

    // From the middle of one bracket to the middle of the other.
    double elapsed_ns(std::size_t from, std::size_t to) const {
        return static_cast<double>(step_between(before_ns_[from], before_ns_[to])) + half_width_ns(to) -
               half_width_ns(from);
    }

    double rate(std::size_t from, std::size_t to) const { return advance(from, to) / elapsed_ns(from, to); }

    Drift drift(std::size_t from, std::size_t to, double unit_ns, double ticks_ns) const {
        return {.value = rate(from, to) * unit_ns - 1,
                .error = (half_width_ns(from) + half_width_ns(to) + ticks_ns) / elapsed_ns(from, to)};
    }

private:
    double half_width_ns(std::size_t index) const {
        return static_cast<double>(step_between(before_ns_[index], after_ns_[index])) / 2;
    }

    Integers before_ns_;
    Integers readings_;
    Integers after_ns_;
};

Drift drift_of(const Brackets& brackets, Kind kind, double unit_ns, double ticks_ns) {
    const std::size_t last = brackets.size() - 1;
    if (kind == Kind::counter) {
        // It has no rate to keep but its own, so the second half is held against the first.
        const Drift early = brackets.drift(0, last / 2, unit_ns, ticks_ns);
        const Drift late = brackets.drift(last / 2, last, unit_ns, ticks_ns);
        return {.value = late.value - early.value, .error = late.error + early.error};
    }
    if (kind == Kind::per_thread) {
        // It rightly stops while the thread is preempted, which spares most of the short gaps.
        std::vector<Drift> gaps;
        for (std::size_t next = 1; next <= last; ++next) {
            gaps.push_back(brackets.drift(next - 1, next, unit_ns, ticks_ns));
        }
        std::ranges::sort(gaps, {}, &Drift::value);
        return gaps[gaps.size() / 2];
    }
    return brackets.drift(0, last, unit_ns, ticks_ns);
}

Course course_of(const Brackets& brackets, double unit_ns) {
    Course course;
    for (std::size_t index = 0; index < brackets.size(); ++index) {
        course.elapsed_ns.push_back(brackets.elapsed_ns(0, index));
        course.ahead_ns.push_back(brackets.advance(0, index) * unit_ns - course.elapsed_ns.back());
    }
    return course;
}

void add_order(Order& order, std::int64_t reads, Integers steps, double unit_ns) {
    if (steps.empty()) {
        return;
    }
    const double least_ns = static_cast<double>(std::ranges::min(steps)) * unit_ns;
    order.least_step_ns = order.reads == 0 ? least_ns : std::min(order.least_step_ns, least_ns);
    order.reads += reads;
}

void add_crossings(Evidence& evidence, const Reading& reading, double unit_ns) {
    const Integers from = integers(reading, "hand_over_from_cpu");
    const Integers to = integers(reading, "hand_over_to_cpu");
    const Integers counts = integers(reading, "hand_over_count");
    const Integers steps = integers(reading, "hand_over_least_step");
    for (std::size_t index = 0; index < std::min({from.size(), to.size(), counts.size(), steps.size()});
         ++index) {
        evidence.hand_overs += counts[index];
        evidence.crossings.push_back({from[index], to[index], static_cast<double>(steps[index]) * unit_ns});
    }
    for (const std::int64_t cpus : integers(reading, "allowed_cpus")) {
        evidence.allowed_cpus = std::max(evidence.allowed_cpus, cpus);
    }
}

// A counter's unit is its typical rate, which one jump cannot spoil.
double unit_ns_of(const Brackets& brackets, Kind kind) {
    if (kind != Kind::counter) {
        return 1;
    }
    std::vector<double> rates;
    for (std::size_t next = 1; next < brackets.size(); ++next) {
        if (brackets.advance(next - 1, next) != 0) {
            rates.push_back(std::abs(brackets.rate(next - 1, next)));
        }
    }
    return rates.empty() ? 1 : 1 / median(rates);
}

void add_trial(Evidence& evidence, const Reading& reading, const Brackets& brackets,
               double reference_tick_ns) {
    const Kind kind = evidence.clock.kind;
    const double unit_ns = unit_ns_of(brackets, kind);
    const std::size_t last = brackets.size() - 1;

    const Integers bursts = integers(reading, "burst_least_step");
    const std::int64_t reads_per_burst = reading.job->workload.as<workload::HostClock>().reads_per_burst;
    const double cost_ns = median(reading.series("burst_ns")) / static_cast<double>(reads_per_burst);
    // Bursts read as zero when the raw clock is too coarse to time them.
    if (cost_ns > 0) {
        evidence.cost_ns.push_back(cost_ns);
    }
    for (const double claim_ns : reading.series("claimed_tick_ns")) {
        evidence.claimed_tick_ns = claim_ns;
    }

    std::vector<std::int64_t> steps = steps_of(integers(reading, "uneven_reading"));
    std::optional<double> tick = find_tick(steps);
    const std::vector<std::int64_t> long_steps = steps_of(integers(reading, "bracket_reading"));
    steps.insert(steps.end(), long_steps.begin(), long_steps.end());
    if (!tick) {
        tick = find_tick(steps);  // a coarse clock moves only across the long gaps
    }
    if (tick) {
        evidence.tick_ns.push_back(*tick * unit_ns);
    }
    if (std::ranges::count(steps, 0) == std::ssize(steps)) {
        evidence.stood_still = true;
        return;
    }

    add_order(evidence.order, std::ssize(bursts) * reads_per_burst, bursts, unit_ns);
    add_order(evidence.order, std::ssize(steps), steps, unit_ns);
    add_crossings(evidence, reading, unit_ns);
    evidence.counts_per_ns.push_back(brackets.rate(0, last));
    evidence.drifts.push_back(
        drift_of(brackets, kind, unit_ns, tick.value_or(0) * unit_ns + reference_tick_ns));
    evidence.course = course_of(brackets, kind == Kind::counter ? 1 / brackets.rate(0, last) : 1);
}

}  // namespace

Evidence gather(const Readings& readings, const Clock& clock, double reference_tick_ns) {
    constexpr std::size_t fewest_brackets = 3;  // two halves
    Evidence evidence{.clock = clock};
    const std::vector<Reading> trials = readings.of(clock.name);
    evidence.why_missing =
        trials.empty() ? readings.why_missing(clock.name) : "Its trials hold too few readings.";
    for (const Reading& reading : trials) {
        const Brackets brackets(reading);
        if (brackets.size() >= fewest_brackets &&
            reading.job->workload.as<workload::HostClock>().reads_per_burst > 0) {
            evidence.why_missing.clear();
            add_trial(evidence, reading, brackets, reference_tick_ns);
        }
    }
    return evidence;
}

}  // namespace tickproof::suites::clocks
