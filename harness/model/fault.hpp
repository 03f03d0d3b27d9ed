#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

enum class Fault {
    order,
    missing,
    wrap,
    scale,
    timebase,
    impossible,
    miscount,
    wrong_answer,
    crash,
    hang,
    memory,
    failed_call
};
constexpr std::array<std::string_view, 12> spellings(Fault /*tag*/) {
    return {"order",    "missing",      "wrap",  "scale", "timebase", "impossible",
            "miscount", "wrong_answer", "crash", "hang",  "memory",   "failed_call"};
}

// `transfer` is a read or a write of a whole program, which does not store which.
enum class CommandKind { kernel, marker, read, write, transfer, copy, fill, map, unmap };
constexpr std::array<std::string_view, 9> spellings(CommandKind /*tag*/) {
    return {"kernel", "marker", "read", "write", "transfer", "copy", "fill", "map", "unmap"};
}

// Where a fault shows. It says what the scope's `form` and the report's `severity` are.
enum class FaultSite {
    finding,      // a check that is one finding: its id; the finding's value
    events,       // event stamps, which voids the run's event time: the suite; the share of events
    markers,      // markers without stamps, which says nothing of other commands: as for events
    workload,     // every time that a case runs: the form of its workload; the share of trials
    worker,       // now and then, and not again in a fresh worker: as for a workload
    integers,     // the built-in; the share of inputs
    maths,        // the built-in; the worst error in ULP
    cooperation,  // the atomic, barrier or local memory check; the share of results
};
constexpr std::array<std::string_view, 8> spellings(FaultSite /*tag*/) {
    return {"finding", "events", "markers", "workload", "worker", "integers", "maths", "cooperation"};
}

// A known fault excuses only faults of its own scope.
struct FaultScope {
    FaultSite site = FaultSite::finding;
    std::string form;
    std::string type;                    // of a built-in's operands
    std::optional<CommandKind> command;  // of events

    auto operator<=>(const FaultScope&) const = default;
};

struct FaultReport {
    Fault kind{};
    FaultScope scope;
    double severity = 0;
    std::int64_t count = 0;   // the events, inputs or trials that showed it
    std::int64_t trials = 0;  // that showed it
};

// A scope that a run looked at, whether or not it found a fault there.
struct FaultCheck {
    FaultScope scope;
    std::int64_t count = 0;      // the events, inputs or trials looked at
    double worst_ulp = 0;        // of a maths built-in, also within its bound
    bool random_inputs = false;  // another run of the same driver may have met other errors
};

using FaultReports = std::vector<FaultReport>;
using FaultChecks = std::vector<FaultCheck>;

}  // namespace tickproof
