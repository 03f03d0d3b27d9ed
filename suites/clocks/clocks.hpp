#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "suite/suite.hpp"

namespace tickproof::suites::clocks {

// What the suite reports. Each `*` is a clock.
namespace kinds {
inline const FindingKind choice{"choice", "ns", "the shortest interval that the advised clock times to 1%"};
inline const FindingKind raw_cost{
    "raw/cost", "ns", "the cost of reading the host clock",
    MetricRule{.aspect = Aspect::timer, .place = Place::timer, .tolerance = 0.5, .least_change = 20}};
inline const FindingKind cost{"*/cost", "ns", "the cost of reading *"};  // of the other clocks
inline const FindingKind tick{"*/tick", "ns", "the tick of *"};
inline const FindingKind order{"*/order", "ns", "the largest backward step of * on one CPU"};
inline const FindingKind cross_cpu{"*/cross_cpu", "ns", "the largest backward step of * between CPUs"};
inline const FindingKind drift{"*/drift", "ppm", "the drift of *"};
inline const FindingKind rate{"*/rate", "GHz", "the rate of *"};

inline const FindingKinds all{choice, raw_cost, cost, tick, order, cross_cpu, drift, rate};
}  // namespace kinds

enum class Kind {
    reference,  // the raw clock, against which the others are timed
    slewed,     // NTP adjusts its rate
    stepped,    // and may also set it, even back
    counter,    // counts at a rate of its own, which has to be measured
    per_thread,
};

struct Clock {
    std::string_view name;   // of its job, and in ids
    std::string_view label;  // in sentences
    Kind kind;
};

// How far a clock's rate is from the raw clock's, as a fraction, and how far that figure can be wrong.
struct Drift {
    double value = 0;
    double error = 0;
};

// How far the clock had run ahead of the raw clock, at each bracketed reading of one process.
struct Course {
    std::vector<double> elapsed_ns;
    std::vector<double> ahead_ns;
};

struct Order {
    std::int64_t reads = 0;
    double least_step_ns = 0;
};

struct Crossing {
    std::int64_t from_cpu = 0;
    std::int64_t to_cpu = 0;
    double least_step_ns = 0;
};

// What the trials of one clock show. Vectors of numbers hold one for each process that gave one.
struct Evidence {
    Clock clock;
    std::string why_missing;  // empty when it has trials
    bool stood_still = false;
    std::optional<double> claimed_tick_ns;
    std::vector<double> cost_ns;
    std::vector<double> tick_ns;
    std::vector<double> counts_per_ns;
    std::vector<Drift> drifts;
    Course course;
    Order order;
    std::int64_t allowed_cpus = 0;
    std::int64_t hand_overs = 0;
    std::vector<Crossing> crossings;
};

// `reference_tick_ns` is the raw clock's, which blurs every bracket.
Evidence gather(const Readings& readings, const Clock& clock, double reference_tick_ns);

// One finding for each property that this kind of clock has.
Findings grade(const Evidence& evidence);

// The clocks side by side. A figure that would be empty is left out.
std::vector<Figure> draw(std::span<const Evidence> clocks);

}  // namespace tickproof::suites::clocks
