#pragma once

#include <optional>

#include "compare/evidence/reproducer/c_source.hpp"

namespace tickproof::reproducer {

// Repeats a timed workload by a plain sequence of calls, where one can. Its code needs `seed` and
// parts/pattern.c before it.
std::optional<Check> workload_check(const Job& job, const Trial& trial, const Device& device);

}  // namespace tickproof::reproducer
