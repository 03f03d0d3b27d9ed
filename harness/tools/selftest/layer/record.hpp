#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/trial.hpp"
#include "tools/selftest/layer/spec.hpp"

namespace tickproof::layers {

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

// One command. Its stamps are worked out once, when it is first seen to be complete, so queries agree.
struct Record {
    Decision decision;
    CommandType type = CommandType::kernel;
    cl_command_queue queue = nullptr;
    cl_event event = nullptr;
    std::int64_t enqueued_ns = 0;
    bool batched = false;  // its predecessor had not been waited for
    bool settled = false;
    std::int64_t ready_ns = 0;  // the host time before which no wait for it may return
    bool stamped = false;       // the driver gave its times
    Times times;
};

}  // namespace tickproof::layers
