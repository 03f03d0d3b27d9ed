#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fault.hpp"

namespace tickproof {

// What a lab accepts in a comparison. Patterns match whole ids, and `*` stands for any text.
struct Policy {
    struct Tolerance {
        std::string pattern;
        double share = 0;
        std::optional<double> absolute;  // in the metric's unit
    };
    struct Waiver {
        std::string pattern;
        std::string reason;
        std::string expires;         // the last day on which it holds: 2027-03-31
        std::optional<Fault> fault;  // with it, it covers only faults of that kind
    };

    std::string source;               // the file, for messages
    std::optional<double> tolerance;  // as a share, in place of the default
    std::vector<Tolerance> tolerances;
    std::vector<Waiver> waivers;
    std::string today;  // spelt as `expires` is
};

}  // namespace tickproof
