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

// One counter's change over a trial, unscaled.
struct Count {
    std::string event;
    std::optional<std::int64_t> raw;  // empty when it was not measured
    std::int64_t enabled_ns = 0;
    std::int64_t running_ns = 0;  // less than enabled_ns when the counter was multiplexed
    std::string reason;           // why raw is empty
    std::string remedy;
    Scope scope = Scope::all;
    std::optional<Obstacle> obstacle;  // set when raw is empty
};

}  // namespace tickproof
