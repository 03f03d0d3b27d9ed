#pragma once

// Grades a counter against work with a known answer.

#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

enum class CountGrade { exact, biased, noisy, multiplexed, wrong, not_measured };
constexpr std::array<std::string_view, 6> spellings(CountGrade /*tag*/) {
    return {"exact", "biased", "noisy", "multiplexed", "wrong", "not_measured"};
}

// One counted stretch of known work.
struct KnownWindow {
    int process = 0;
    double expected = 0;

    // No healthy counter reads outside these, whatever the load, the caches and the page size.
    double least = 0;
    double most = std::numeric_limits<double>::infinity();

    std::optional<double> counted;  // scaled up where multiplexed
    double running_share = 1;       // 0 when the counter was opened but never scheduled
    std::optional<double> size;     // tells repeats of one work apart from others, where `expected` varies
};

// The windows of one size of work. Errors are counted less expected.
struct CountedSize {
    double expected = 0;
    double error = 0;       // the median
    double low_error = 0;   // a tenth of the windows lie below this
    double high_error = 0;  // and a tenth above this
};

struct GradedCount {
    CountGrade grade = CountGrade::not_measured;
    std::vector<CountedSize> sizes;    // ascending
    Estimate slope;                    // counted for each one expected
    std::optional<Estimate> overhead;  // what a window of no work would count; needs two sizes
    std::optional<double> least_work;  // the smallest size that, like all above it, is counted within 1%
    double running_share = 1;          // the least of any window
    std::int64_t windows = 0;          // that were measured
    std::int64_t outside = 0;          // of those, how many broke their bounds
    std::optional<KnownWindow> worst;  // the one that broke them furthest
};

GradedCount grade_count(std::span<const KnownWindow> windows);

struct CounterWords {
    std::string name;    // "page-faults"
    std::string unit;    // "B", "ns" or a plural noun
    std::string reason;  // why nothing was measured, if so
    std::string remedy;
};

// Its value is the slope. Details: grade, overhead, least_work, running_share, windows.
Finding grade_finding(std::string id, const CounterWords& words, const GradedCount& graded);

}  // namespace tickproof
