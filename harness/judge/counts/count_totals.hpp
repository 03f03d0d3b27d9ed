#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/count.hpp"

namespace tickproof {

// One event over all its boxes, sockets and kinds of core, in its unit.
struct CountTotal {
    std::optional<double> value;  // empty unless every part was measured; scaled up where multiplexed
    std::string unit;
    double running_share = 1;  // of the part that ran least; under 1 means multiplexed
    std::map<int, double> by_socket;
    std::string reason;  // why value is empty
    std::string remedy;
};

CountTotal total_of(std::span<const Count> counts, std::string_view event, int window = 0);

}  // namespace tickproof
