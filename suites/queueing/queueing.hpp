#pragma once

// Does the way that kernels are queued change what their events read, and which way is fastest?

#include <array>
#include <map>

#include "suite/suite.hpp"

namespace tickproof::suites::queueing {

// Of a mode.
inline const FindingKind total_kind{"*/total", "ns", "the time of eight kernels (*)",
                                    MetricRule{.place = Place::queue, .tolerance = 0.1}};
inline const FindingKind single_kind{"*/single", "%", "the share of inflated event times (*)"};

inline const FindingKind best_mode_kind{"best_mode", "ns", "the time of eight kernels in the fastest mode"};
inline const FindingKind floor_kind{"floor", "GB/s", "the gain kernel's best rate"};
inline const FindingKind under_floor_kind{"under_floor", "readings", "the number of times under the floor"};
inline const FindingKind neighbour_kind{"neighbour", "cases", "the number of times credited to a neighbour"};
inline const FindingKind depth_kind{"depth", "ns", "the cost of a kernel in the deepest queue"};
inline const FindingKind delay_kind{"submit_delay", "ns", "the wait to be submitted in the deepest queue"};
inline const FindingKind standard_kind{"standard", "ratio", "kernel time in the newest OpenCL C against 1.2"};
inline const FindingKind long_queue_kind{"long", "ns", "the longest wait for queued work"};

inline constexpr std::array modes{Mode::serial, Mode::batched, Mode::flushed, Mode::gated, Mode::queues};
inline constexpr std::array depths{1, 4, 16, 64, 256};
constexpr int mix_length = 8;

inline const char* phrase(Mode mode) {
    constexpr std::array phrases{"one at a time", "batched", "flushed after each", "behind a gate",
                                 "on four queues"};
    return phrases.at(static_cast<std::size_t>(mode));
}

inline std::vector<Reading> mixes(const Readings& readings, Mode mode) {
    return readings.starting(fmt::format("mix/{}/", name_of(mode)));
}

Jobs plan(const Planning& planning);

// Does a wait return when many seconds of work are queued? Both are empty unless the profile asks.
Jobs long_queue_jobs(const Planning& planning);
Findings long_queue_findings(const Readings& readings);

struct SingleTimings {
    Findings findings;
    std::map<Mode, bool> believable;  // of the modes that could be judged
};

// Whether each mode's events read what each kernel really took.
SingleTimings judge_single_timings(const Readings& readings);

}  // namespace tickproof::suites::queueing
