#include "device/faults/forger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tickproof::faults {
namespace {

// What one real driver answers for every event.
constexpr Times constant_times{{0, 1, 2, 3, 3}};

// In integers, because a double cannot hold a stamp near 1.8e18.
std::int64_t scaled(std::int64_t span_ns, double factor) {
    constexpr std::int64_t parts = 1'000'000'000;
    return static_cast<std::int64_t>(static_cast<__int128_t>(span_ns) * std::llround(factor * parts) / parts);
}

// Gives all but `by` of a command's time to its predecessor. One that has given its own time away takes
// none, or a batch of equal kernels would read almost true.
void credit_neighbours(std::span<Injected* const> batch) {
    Injected* taker = nullptr;
    for (Injected* record : batch) {
        const FaultSpec* fault = record->decision.find(Kind::neighbour);
        if (fault == nullptr || !record->batched || taker == nullptr || taker->type != record->type) {
            taker = record;
            continue;
        }
        const std::int64_t moved_ns = std::max<std::int64_t>(0, record->times.duration_ns() - fault->by_ns);
        record->times[Stamp::start] += static_cast<std::uint64_t>(moved_ns);
        std::exchange(taker, nullptr)->times.shift_from(Stamp::end, moved_ns);
    }
}

// Swaps the execution of a marker with that of the one before it. Each event stays in order by itself.
void reverse_markers(std::span<Injected* const> batch) {
    Injected* earlier = nullptr;
    for (Injected* record : batch) {
        const bool chosen = record->decision.find(Kind::reversed) != nullptr;
        if (!chosen || earlier == nullptr || earlier->type != record->type) {
            earlier = chosen || record->type == CommandType::marker ? record : earlier;
            continue;
        }
        for (const Stamp stamp : {Stamp::start, Stamp::end, Stamp::complete}) {
            std::swap(earlier->times[stamp], record->times[stamp]);
        }
        for (const Stamp stamp : {Stamp::queued, Stamp::submit}) {
            record->times[stamp] = std::min(record->times[stamp], record->times[Stamp::start]);
        }
        earlier = nullptr;
    }
}

}  // namespace

void Forger::forge(std::span<Injected* const> batch) {
    credit_neighbours(batch);
    reverse_markers(batch);
    for (Injected* record : batch) {
        forge_event(*record);
    }
}

void Forger::forge_event(Injected& record) {
    Times& times = record.times;
    for (const FaultSpec* fault : record.decision.faults) {
        const std::int64_t duration_ns = times.duration_ns();
        if (fault->kind == Kind::order) {
            times[Stamp::start] = times[Stamp::submit] - static_cast<std::uint64_t>(fault->by_ns);
        } else if (fault->kind == Kind::impossible) {
            times.shift_from(Stamp::end, std::min<std::int64_t>(0, fault->by_ns - duration_ns));
        } else if (fault->kind == Kind::scale && fault->how == How::duration) {
            times.shift_from(Stamp::end, scaled(duration_ns, fault->factor) - duration_ns);
        } else if (fault->kind == Kind::jump) {
            jumped_ns_ += fault->by_ns;
        }
    }
    for (const Stamp stamp : all_stamps) {
        times[stamp] = read_clock(times[stamp], stamp);
    }
    if (record.decision.find(Kind::stale) != nullptr) {
        times = previous_.value_or(times);
    }
    previous_ = times;
    if (record.decision.find(Kind::constant) != nullptr) {
        times = constant_times;
    }
}

std::uint64_t Forger::read_clock(std::uint64_t true_ns, Stamp stamp) {
    const std::uint64_t origin_ns = origin_ns_.value_or(true_ns);
    origin_ns_ = origin_ns;
    std::uint64_t reading = true_ns + static_cast<std::uint64_t>(jumped_ns_);
    for (const FaultSpec& fault : faults_) {
        if (fault.kind == Kind::scale && fault.how == How::clock) {
            reading =
                origin_ns + static_cast<std::uint64_t>(scaled(elapsed(origin_ns, reading), fault.factor));
        } else if (fault.kind == Kind::wrap) {
            reading &= (std::uint64_t{1} << fault.bits) - 1;
        } else if (fault.kind == Kind::coarse && (fault.how == How::all || stamp < Stamp::start)) {
            // The age is that of the rounded reading, so that the change of tick is no step backwards.
            const std::uint64_t rounded = reading - reading % static_cast<std::uint64_t>(fault.tick_ns);
            reading = fault.age_ns == 0 || elapsed(origin_ns, rounded) >= fault.age_ns ? rounded : reading;
        }
    }
    return reading;
}

std::uint64_t Forger::device_timer(std::uint64_t true_ns) {
    std::uint64_t reading = read_clock(true_ns, Stamp::end);
    for (const FaultSpec& fault : faults_) {
        reading += fault.kind == Kind::timebase ? static_cast<std::uint64_t>(fault.by_ns) : 0;
    }
    return reading;
}

}  // namespace tickproof::faults
