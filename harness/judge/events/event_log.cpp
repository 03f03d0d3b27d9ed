#include "judge/events/event_log.hpp"

#include <algorithm>
#include <limits>

#include "stats/tick.hpp"

namespace tickproof {

double ObservedEvent::duration_ns() const {
    return static_cast<double>(stampless ? *bare_duration_ns
                                         : elapsed(*stamps[Stamp::start], *stamps[Stamp::end]));
}

Bracketed ObservedEvent::bracketed() const {
    return {*stamps[Stamp::start], *stamps[Stamp::end], (*host_ns)[0], (*host_ns)[1]};
}

ObservedEvent event_of(const Sample& sample) {
    return {.stamps = sample.stamps.value_or(Stamps{}),
            .host_ns = {{sample.host_begin_ns, sample.host_end_ns}},
            .in_order_queue = sample.queue,
            .stampless = !sample.stamps,
            .bare_duration_ns = sample.duration_ns};
}

EventStream events_of(std::span<const Sample> samples) {
    EventStream events;
    events.reserve(samples.size());
    for (const Sample& sample : samples) {
        if (sample.stamps || sample.duration_ns) {
            events.push_back(event_of(sample));
        }
    }
    return events;
}

namespace {

// Durations are whole numbers of ticks. Those of steady work also lie near multiples of each other, so any
// two that are closer than the supposed tick refute it.
SeenTick tick_of_durations(const EventStream& events) {
    std::vector<std::int64_t> durations;
    for (const ObservedEvent& event : events) {
        if (event.bare_duration_ns > 0) {
            durations.push_back(*event.bare_duration_ns);
        }
    }
    std::ranges::sort(durations);
    SeenTick seen{.tick_ns = find_tick(durations)};
    std::int64_t previous = 0;
    for (const std::int64_t duration : durations) {
        const double rounding_ns = 2 + std::numeric_limits<float>::epsilon() * static_cast<double>(duration);
        if (const auto gap_ns = static_cast<double>(duration - previous);
            gap_ns > rounding_ns || previous == 0) {
            seen.smallest_step_ns = std::min(seen.smallest_step_ns, gap_ns);
        }
        previous = duration;
    }
    constexpr double most_rounding = 1.25;
    if (seen.tick_ns > most_rounding * seen.smallest_step_ns) {
        seen.tick_ns.reset();
    }
    return seen;
}

}  // namespace

SeenTick seen_tick(const EventStream& events, Stamp stamp) {
    if (!events.empty() && events.front().stampless) {
        return stamp == Stamp::start || stamp == Stamp::end ? tick_of_durations(events) : SeenTick{};
    }
    std::vector<std::int64_t> steps;
    std::uint64_t previous = 0;
    for (const ObservedEvent& event : events) {
        const std::uint64_t value = event.stamps[stamp].value_or(0);
        if (value != 0 && previous != 0) {
            steps.push_back(elapsed(previous, value));
        }
        previous = value != 0 ? value : previous;
    }
    SeenTick seen{.tick_ns = find_tick(steps)};
    double finer = 0;
    for (const std::int64_t step : steps) {
        if (step > 0) {
            seen.smallest_step_ns = std::min(seen.smallest_step_ns, static_cast<double>(step));
            finer += static_cast<double>(step) < seen.tick_ns.value_or(0) / 2 ? 1 : 0;
        }
    }
    // On a steady device, kernels of 20 and 100 ms look like a tick of 20 ms. The short steps between them
    // refute it.
    constexpr double most_strays = 0.1;
    if (finer > most_strays * static_cast<double>(steps.size())) {
        seen.tick_ns.reset();
    }
    return seen;
}

SeenTicks seen_ticks(const EventStream& events) {
    SeenTicks seen;
    std::ranges::transform(all_stamps, seen.begin(), [&](Stamp stamp) { return seen_tick(events, stamp); });
    return seen;
}

Ticks allowed_ticks(std::span<const SeenTicks> stretches, double most_unseen_ns) {
    Ticks ticks;
    for (std::size_t stamp = 0; stamp < all_stamps.size(); ++stamp) {
        std::optional<double> coarsest_ns;
        double bound_ns = most_unseen_ns;
        for (const SeenTicks& seen : stretches) {
            coarsest_ns = std::max(coarsest_ns, seen.at(stamp).tick_ns);
            bound_ns = std::min(bound_ns, seen.at(stamp).smallest_step_ns);
        }
        // The extra nanosecond is for ticks that are not whole, whose stamps are rounded.
        ticks.ns.at(stamp) = std::min(coarsest_ns.value_or(bound_ns), coarsest_tick_ns) + 1;
    }
    return ticks;
}

}  // namespace tickproof
