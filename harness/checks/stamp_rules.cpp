#include "checks/stamp_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"

namespace tickproof {
namespace {

std::string capitals(Stamp stamp) {
    std::string word(name_of(stamp));
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::toupper(letter); });
    return word;
}

}  // namespace

Evidence absent_stamp(const Stamps& stamps, bool first_of_stream) {
    if (stamps.status != 0) {
        return fmt::format("the event's status is {} after the wait, not complete", stamps.status);
    }
    // COMPLETE came with OpenCL 2.0, and older drivers rightly lack it.
    for (const Stamp stamp : {Stamp::end, Stamp::start, Stamp::submit, Stamp::queued}) {
        if (!stamps[stamp]) {
            return fmt::format("the driver gave no {}", capitals(stamp));
        }
        if (*stamps[stamp] == 0 && (!first_of_stream || stamp == Stamp::end)) {
            return fmt::format("{} is zero", capitals(stamp));
        }
    }
    return std::nullopt;
}

std::optional<StepBack> stamps_out_of_order(const ObservedEvent& event, const Ticks& ticks) {
    for (std::size_t next = 1; next < all_stamps.size(); ++next) {
        const Stamp earlier = all_stamps.at(next - 1);
        const Stamp later = all_stamps.at(next);
        if (later == Stamp::complete && event.stamps[later].value_or(0) == 0) {
            continue;
        }
        const std::uint64_t before = *event.stamps[earlier];
        const std::uint64_t after = *event.stamps[later];
        const double back_ns = -static_cast<double>(elapsed(before, after));
        if (back_ns > std::max(ticks.of(earlier), ticks.of(later))) {
            const double host_ns = event.host_ns ? event.bracketed().host_ns() : 0;
            return StepBack{
                fmt::format("{} is {} before {}", capitals(later), show_time(back_ns), capitals(earlier)),
                looks_like_wrap(before, after, host_ns, ticks)};
        }
    }
    return std::nullopt;
}

bool looks_like_wrap(std::uint64_t before, std::uint64_t after, double host_ns, const Ticks& ticks) {
    // No counter is so narrow that it wraps faster.
    constexpr double shortest_period_ns = 10 * millisecond;
    if (static_cast<double>(before) + host_ns < shortest_period_ns) {
        return false;
    }
    const double slack_ns = host_ns * (1 + rate_tolerance) + ticks.duration_slack_ns();
    if (static_cast<double>(after) <= slack_ns) {
        return true;  // it began again from zero
    }
    // A driver may add an origin to the counter; the loss is still a power of two of its ticks.
    const double lost_ns = -static_cast<double>(elapsed(before, after));
    if (lost_ns < std::max(shortest_period_ns, 8 * slack_ns)) {
        return false;
    }
    return std::ranges::any_of(std::array{1.0, ticks.claimed_ns, ticks.of(Stamp::end)}, [&](double tick_ns) {
        const double period_ns = tick_ns * std::exp2(std::round(std::log2(lost_ns / tick_ns)));
        return std::abs(period_ns - lost_ns) <= slack_ns + 2 * rate_tolerance * period_ns;
    });
}

Evidence outside_device_timer(const ObservedEvent& event, const Ticks& ticks) {
    if (!event.device_timer) {
        return std::nullopt;
    }
    const auto early_ns =
        static_cast<double>(elapsed(*event.stamps[Stamp::start], event.device_timer->before));
    const auto late_ns = static_cast<double>(elapsed(event.device_timer->after, *event.stamps[Stamp::end]));
    const double outside_ns = std::max(early_ns, late_ns);
    if (outside_ns <= ticks.duration_slack_ns()) {
        return std::nullopt;
    }
    return fmt::format("the stamps lie {} outside what clGetDeviceAndHostTimer read around them",
                       show_time(outside_ns));
}

Evidence impossible_duration(const ObservedEvent& event, const Ticks& ticks) {
    const double duration_ns = event.duration_ns();
    const double slack_ns = ticks.duration_slack_ns();
    if (event.host_ns && duration_ns > event.bracketed().host_ns() * (1 + rate_tolerance) + slack_ns) {
        return fmt::format("it reads {}, but the host waited only {}", show_time(duration_ns),
                           show_time(event.bracketed().host_ns()));
    }
    if (duration_ns < event.own_clock_ns * (1 - rate_tolerance) - slack_ns) {
        return fmt::format("it reads {}, but the kernel's own clock shows {}", show_time(duration_ns),
                           show_time(event.own_clock_ns));
    }
    if (duration_ns < event.floor_ns - slack_ns) {
        return fmt::format("it reads {}, but the work cannot be done in under {}", show_time(duration_ns),
                           show_time(event.floor_ns));
    }
    return std::nullopt;
}

}  // namespace tickproof
