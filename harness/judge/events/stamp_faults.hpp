// Proofs that an event timer is broken. Each is an inequality that no load can break, tried on every event.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/events/event_log.hpp"
#include "model/finding.hpp"

namespace tickproof {

struct Violation {
    std::size_t stream = 0;
    std::size_t event = 0;
    Fault fault = Fault::order;
    std::string evidence;  // a clause: "START is 337 µs before SUBMIT"
};

struct StampVerdict {
    std::vector<Violation> violations;  // at most one an event, in order
    std::vector<RateBounds> rates;      // against the host clock, for each stream long enough to tell
};

StampVerdict find_stamp_faults(std::span<const EventStream> streams, const Ticks& ticks);

// What the fault means for a user, as a noun phrase: "stamps out of order".
std::string_view describe_fault(Fault fault);

// The events that showed one fault, and the first of them.
struct FaultTally {
    std::int64_t events = 0;
    std::string place;  // "on line 6", or empty
    std::string evidence;

    void add(const Violation& violation, std::string where = {});
    std::string example() const { return place.empty() ? evidence : place + ", " + evidence; }
};
using FaultTallies = std::map<Fault, FaultTally>;

// Of tallies by fault, not empty. A timer that is broken in one way also breaks other rules now and then.
template <typename Tallies>
const auto& commonest_fault(const Tallies& tallies) {
    return *std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.events; });
}

// "stamps/FAULT" and "stamps". `noun` is what was checked.
Finding stamp_fault_finding(Fault fault, const FaultTally& tally, std::int64_t checked, std::string remedy,
                            std::string_view noun = "event");
Finding sound_stamps_finding(std::int64_t checked, std::string_view noun = "event");

}  // namespace tickproof
