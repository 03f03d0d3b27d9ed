#pragma once

#include <string>

#include "model/finding.hpp"
#include "suite/command_readings.hpp"

namespace tickproof {

// The median of a quantity, with its spread, idle background and likely cause. `whose` opens the summary.
Finding quantity_finding(std::string id, const std::string& whose, const Quantity& quantity,
                         const Variation& variation);

// How many times B's quantity is A's.
Finding ratio_finding(const Quantity& a, const Quantity& b);

// "1.31 (1.27 to 1.36)"
std::string show_ratio(const Finding& ratio);

// Every run's value, in the order of the blocks. `b` may be null.
Figure runs_figure(const Quantity& a, const Quantity* b, std::size_t position, std::string title);

}  // namespace tickproof
