#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "stats/summary.hpp"

namespace tickproof {

enum class SeriesClass { flat, warmup, slowdown, no_steady_state };
constexpr std::array<std::string_view, 4> spellings(SeriesClass /*tag*/) {
    return {"flat", "warmup", "slowdown", "no_steady_state"};
}

struct SeriesShape {
    SeriesClass kind = SeriesClass::flat;
    std::optional<std::size_t> discard;  // runs before the steady state; empty when discarding cannot help
    double early = 0;                    // the level of the warm-up, or before the slowdown
    double late = 0;                     // the level of the last quarter
};

constexpr std::size_t fewest_runs_to_classify = 12;

// How successive timings of the same work develop. Empty when there are too few.
std::optional<SeriesShape> classify_series(Values series);

// The same for a series from each process: a warm-up or a slowdown must repeat in most of them.
std::optional<SeriesShape> classify_replicates(Replicates processes);

// A clause, fit for a figure's title, whose subject is `timings`.
std::string describe_shape(const std::string& timings, const SeriesShape& shape, const std::string& unit);

// Details: class.
Finding grade_shape(std::string id, const std::string& description, const SeriesShape& shape);

// The median over the processes at each position, as far as the shortest series goes.
std::vector<double> median_series(Replicates processes);

}  // namespace tickproof
