#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "device/faults/spec.hpp"
#include "model/trial.hpp"

namespace tickproof::faults {

// The five stamps of one event.
struct Times {
    std::array<std::uint64_t, all_stamps.size()> values{};

    std::uint64_t& operator[](Stamp stamp) { return values.at(static_cast<std::size_t>(stamp)); }
    std::uint64_t operator[](Stamp stamp) const { return values.at(static_cast<std::size_t>(stamp)); }
    std::int64_t duration_ns() const { return elapsed((*this)[Stamp::start], (*this)[Stamp::end]); }

    // Moves a stamp and all later ones.
    void shift_from(Stamp first, std::int64_t by_ns) {
        for (const Stamp stamp : all_stamps) {
            (*this)[stamp] += stamp >= first ? static_cast<std::uint64_t>(by_ns) : 0;
        }
    }
};

// What is decided about one command as it is enqueued.
struct Decision {
    std::vector<const FaultSpec*> faults;  // those that chose it
    double extra_share = 0;                // it runs longer by this share of its own duration,
    std::int64_t extra_ns = 0;             // and by this much

    const FaultSpec* find(Kind kind) const {
        for (const FaultSpec* fault : faults) {
            if (fault->kind == kind) {
                return fault;
            }
        }
        return nullptr;
    }
};

// One command under injected faults.
struct Injected {
    Decision decision;
    CommandType type = CommandType::kernel;
    bool batched = false;  // its predecessor had not been waited for
    bool stamped = false;  // the driver gave its times
    Times times;

    // Slowness is a lag. A slowed command's END moves, the commands queued behind it move as far, and a wait
    // for any of them returns that much late, so host time and event time agree on any driver. Applies the
    // lag that its queue had, and returns what it has now. Without stamps, `host_part_ns` stands for its
    // duration.
    std::int64_t add_lag(std::int64_t queue_lag_ns, std::int64_t host_part_ns);
};

// The faults that act before the driver is called: it prints, crashes or hangs. False if the call is to fail.
bool misbehave(const Decision& decision);

void corrupt(std::span<std::byte> data, How how);

// Returns at that host time, to within a microsecond or so on an idle machine.
void hold_until(std::int64_t ready_ns);

}  // namespace tickproof::faults
