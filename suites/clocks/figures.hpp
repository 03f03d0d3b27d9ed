#pragma once

#include <span>
#include <vector>

#include "evidence.hpp"
#include "model/figure.hpp"

namespace tickproof::suites::clocks {

// The clocks side by side. A figure that would be empty is left out.
std::vector<Figure> draw(std::span<const Evidence> clocks);

}  // namespace tickproof::suites::clocks
