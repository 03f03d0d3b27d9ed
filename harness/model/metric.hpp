#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

// What about the device a metric describes.
enum class Aspect { level, spread, tail, timer, counter, fault, mean, finding };
constexpr std::array<std::string_view, 8> spellings(Aspect /*tag*/) {
    return {"level", "spread", "tail", "timer", "counter", "fault", "mean", "finding"};
}

// Where a change arose.
enum class Place {
    unknown,
    build,
    enqueue,
    queue,
    execution,
    wake_up,
    transfer,
    gpu_clock,
    timer,
    counter,
    driver_calls,
    host
};
constexpr std::array<std::string_view, 12> spellings(Place /*tag*/) {
    return {"unknown",  "build",     "enqueue", "queue",   "execution",    "wake-up",
            "transfer", "gpu-clock", "timer",   "counter", "driver-calls", "host"};
}

// What can slow a trial by chance under OpenCL on a GPU, unless the run keeps it away.
enum class ChanceCause { interrupts, user_events };

// How such a cause can slow a metric, in the metric's unit.
struct ChanceCost {
    ChanceCause cause = ChanceCause::interrupts;
    double most = 0;       // what a trial can lose to it
    double slow_from = 0;  // a time this long may have been slowed; 0 where steady times can be as long
};

// A suite's declaration that one of its findings is compared between runs.
struct MetricRule {
    std::string id;     // the finding's
    std::string label;  // a noun phrase: "a launch"
    Aspect aspect = Aspect::level;
    Place place = Place::unknown;
    bool gating = false;  // a comparison passes only when it is shown to be the same or better
    bool higher_is_better = false;
    double tolerance = 0;     // as a share; it only widens the default, which is wider still on a CPU device
    double least_change = 0;  // in its unit: the absolute tolerance, where the unit's default does not suit
    bool by_events = false;   // it rests on event stamps, and means nothing when they are untrusted
    std::string host_twin;    // the id of the same work by the host clock, which stands in for it then
    std::string part_of;      // the id of the metric whose changes it helps to place; it is not judged itself
    // In place of `tolerance` and `least_change` where two drivers alternate, so that the host's drift
    // cancels.
    double paired_tolerance = 0;
    double paired_least_change = 0;
    bool own_code = false;  // of the user's own kernel: it is compared by the very value that its run gave
    ChanceCost chance_cost;
    // The harness sets the rest, for the times that it takes from every case.
    bool of_a_case = false;    // no suite declared it: it is the host time of a case, which every case has
    std::string case_id;       // of that case
    std::string median_twin;   // of a case's mean: the id of its median
    bool driver_free = false;  // of a case: it runs no driver code, so it measures the host and is not judged
    double spell = 0;  // in its unit: the largest excess of one slow process that is put down to the host
};

// One run's readings of a declared metric.
struct Metric {
    MetricRule rule;
    std::string unit;
    std::string work;            // what was run; metrics whose work differs are not compared
    std::vector<double> values;  // one from each process, in the order they ran; empty when not measured
    double size = 0;          // how much work it timed, where a calibration chooses that; 0 where it is fixed
    double work_ns = 0;       // the calibrated time of that work, if it is steps of the chain kernel; else 0
    double host_copy_ns = 0;  // what a plain memcpy took beside it, where its own time is mostly such a copy
    double after_user_events = 0;  // of a case: the share of its trials that came after one in their process
    // Of work that the user may edit: only this must then agree. It is not stored.
    std::optional<std::string> method;
};

using Metrics = std::vector<Metric>;

}  // namespace tickproof
