#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/names.hpp"

namespace tickproof {

// Which of a program's work a count covers. An unprivileged user may be allowed only `user`.
enum class Scope { all, user };
constexpr std::array<std::string_view, 2> spellings(Scope /*tag*/) {
    return {"all", "user"};
}

// What stands between the user and a count.
enum class Obstacle { hardware, permission, library };
constexpr std::array<std::string_view, 3> spellings(Obstacle /*tag*/) {
    return {"hardware", "permission", "library"};
}

enum class Reader { perf, papi, cupti };
constexpr std::array<std::string_view, 3> spellings(Reader /*tag*/) {
    return {"perf", "papi", "cupti"};
}

// One counter's change over one window, unscaled. An event that is spread over boxes, sockets or kinds of
// core has one for each.
struct Count {
    std::string event;
    std::optional<std::int64_t> raw;  // empty when it was not measured
    std::int64_t enabled_ns = 0;
    std::int64_t running_ns = 0;  // less than enabled_ns when the counter was multiplexed
    std::string reason;           // why raw is empty
    std::string remedy;
    Scope scope = Scope::all;
    std::optional<Obstacle> obstacle;  // set when raw is empty
    Reader reader = Reader::perf;
    int window = 0;              // a trial's counted stretches are numbered in order
    std::string instance;        // the PMU, where the event has several: "uncore_imc_2", "cpu_atom"
    std::optional<int> socket;   // set for a counter that sees a whole socket, not just the program
    bool one_core_type = false;  // on a hybrid CPU, where running less than enabled is no multiplexing
    double scale = 1;            // raw times this is in `unit`
    std::string unit;            // empty for plain events
    bool snapshot = false;       // raw is a level, such as an occupancy, as the window ended
};

}  // namespace tickproof
