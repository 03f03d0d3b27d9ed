#pragma once

#include <optional>

#include "compare/evidence/reproducer/c_source.hpp"
#include "model/finding.hpp"

namespace tickproof::reproducer {

// For a finding of a wrong answer. Only tickproof's own kernels have one, and not all of them. Throws Error
// for a kernel that this program lacks.
std::optional<Check> check_for(const Finding& finding, const Run& run);

}  // namespace tickproof::reproducer
