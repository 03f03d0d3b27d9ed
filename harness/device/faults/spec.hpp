#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/operation.hpp"

namespace tickproof::faults {

enum class Kind {
    // Wrong stamps on chosen events
    order,
    reversed,
    missing,
    constant,
    impossible,
    stale,
    neighbour,
    // A wrong clock
    scale,
    timebase,
    jump,
    wrap,
    coarse,
    // Slowness that the stamps are made to show
    stall,
    warmup,
    slowdown,
    modes,
    // A misbehaving call
    wrong_answer,
    crash,
    hang,
    print,
    error,
    // Real costs
    delay,
    build,
    work,
};
constexpr std::array<std::string_view, 24> spellings(Kind /*tag*/) {
    return {"order",        "reversed", "missing", "constant", "impossible", "stale",  "neighbour", "scale",
            "timebase",     "jump",     "wrap",    "coarse",   "stall",      "warmup", "slowdown",  "modes",
            "wrong_answer", "crash",    "hang",    "print",    "error",      "delay",  "build",     "work"};
}

// The variants of `missing`, `scale`, `coarse` and `wrong_answer`.
enum class How { zero, unwritten, refused, clock, duration, all, queued, corrupt, byte, skip };
constexpr std::array<std::string_view, 10> spellings(How /*tag*/) {
    return {"zero", "unwritten", "refused", "clock", "duration", "all", "queued", "corrupt", "byte", "skip"};
}

enum class Where { enqueue, wait };
constexpr std::array<std::string_view, 2> spellings(Where /*tag*/) {
    return {"enqueue", "wait"};
}

enum class Queues { all, profiling };
constexpr std::array<std::string_view, 2> spellings(Queues /*tag*/) {
    return {"all", "profiling"};
}

// One part of TICKPROOF_FAULT. Each kind reads only the keys that it accepts.
struct FaultSpec {
    Kind kind = Kind::order;
    How how = How::all;
    std::optional<CommandType> command;
    std::int64_t every = 1;
    std::int64_t after = 0;
    std::int64_t by_ns = 0;
    std::int64_t tick_ns = 1;
    std::int64_t age_ns = 0;
    std::int64_t bits = 0;
    std::int64_t launches = 1;
    double factor = 1;
    double share = 1;
    Where where = Where::enqueue;
    Queues queue = Queues::all;
    std::string count;  // the name of a kernel's parameter

    // Whether it touches the command of this number, counted from 1 among those that it could touch.
    bool chooses(std::int64_t number) const { return number > after && (number - after) % every == 0; }
};

// Parses `KIND[:key=value,...][;...]`. Throws Error, naming the part at fault and what is allowed there.
std::vector<FaultSpec> parse_faults(std::string_view text);

}  // namespace tickproof::faults
