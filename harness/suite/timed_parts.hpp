#pragma once

#include <string>
#include <vector>

#include "model/metric.hpp"
#include "model/units.hpp"
#include "model/workloads.hpp"
#include "suite/readings.hpp"

namespace tickproof {

// A case has a few short trials, and a shared host's own drift moves those by up to a half. Any wider, and a
// case could be twice as slow without standing out.
constexpr double case_tolerance = 0.6;
// For a part that a shared host moves by more, where steadier parts show a doubling of its case.
constexpr double noisy_part_tolerance = 1;

// A slow spell of a shared host adds up to about two time slices to a short sample.
constexpr double longest_spell_ns = 10 * millisecond;

// Beside the card's interrupts, a small pageable read that does not block takes 41 to 60 µs on an H100.
// Otherwise one of up to a page takes 15 to 33.
ChanceCost chance_cost_ns(const workload::Transfer& transfer, std::int64_t bytes);

// The times that one trial took of one piece of work. Comparisons judge every part of every case.
struct TimedPart {
    std::string name;         // unique in its case, and the same in every run; empty for a case's only part
    std::string words;        // for a label: "size 4,096"
    double size = 0;          // how much work each time holds, where that can differ between runs
    double host_copy_ns = 0;  // as in Metric
    std::string work;         // what was run, where that can differ between runs
    std::optional<std::string> method;   // as in Metric
    double spell_ns = longest_spell_ns;  // as in MetricRule
    ChanceCost chance_cost_ns;           // as in MetricRule
    bool by_events = false;              // the times are event times, not host times
    bool driver_free = false;            // as in MetricRule
    double tolerance = case_tolerance;
    double least_change_ns = 2 * microsecond;  // the absolute tolerance
    std::vector<double> times_ns;
};

using TimedParts = std::vector<TimedPart>;

// What a case has unless its suite says otherwise. Commands that were each waited for give one part for each
// variant, named by its index. Batches give one part in all, and one of event times if their commands are
// alike. Each series whose name ends in _ns is a part too.
TimedParts timed_parts(const Reading& reading);

// A case, or a part of one, whose times are not compared.
struct Exemption {
    std::string pattern;  // of CASE, CASE/PART or CASE/PART/mean, as the shell matches names, but `*` spans
                          // slashes too
    std::string reason;
};

}  // namespace tickproof
