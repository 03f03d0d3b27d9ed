#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace tickproof {

// The real step of a clock, from differences between its readings: the largest step of which they are all
// multiples. The step need not be whole (52.083 ns), and a few stray differences do not hide it. Empty when
// the clock never moved, or when there are too few differences to rule out chance.
std::optional<double> find_tick(std::span<const std::int64_t> differences);

}  // namespace tickproof
