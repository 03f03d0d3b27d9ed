#include "judge/events/event_log.hpp"

#include <algorithm>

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

// A duration is a whole number of ticks, and so is its difference from another. The differences keep one
// length of kernel from passing for the tick.
std::vector<std::int64_t> steps_of_durations(const EventStream& events) {
    std::vector<std::int64_t> steps;
    std::int64_t previous = 0;
    for (const ObservedEvent& event : events) {
        if (const std::int64_t duration = event.bare_duration_ns.value_or(-1); duration >= 0) {
            steps.insert(steps.end(), {duration, std::abs(duration - previous)});
            previous = duration;
        }
    }
    return steps;
}

std::vector<std::int64_t> steps_of_stamp(const EventStream& events, Stamp stamp) {
    if (!events.empty() && events.front().stampless) {
        return stamp == Stamp::start || stamp == Stamp::end ? steps_of_durations(events)
                                                            : std::vector<std::int64_t>();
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
    return steps;
}

}  // namespace

SeenTick seen_tick(const EventStream& events, Stamp stamp) {
    const std::vector<std::int64_t> steps = steps_of_stamp(events, stamp);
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
