#pragma once

// What do neighbours do to timings, are cores or hardware threads better, and where should one pin?

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "judge/series/effect.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::smt {

// What the suite reports.
namespace kinds {
inline const FindingKind neighbours{.id = "neighbours", .label = "the effect of busy neighbours"};
// Each of conditions() has these four.
inline const FindingKind host_time{"*/host", "ratio", "the change in host time with *"};
inline const FindingKind event_time{"*/event", "ratio", "the change in event time with *"};
inline const FindingKind latency{"*/latency", "ratio", "the change in launch latency with *"};
inline const FindingKind spread{"*/spread", "ratio", "the change in the spread of host time with *"};
inline const FindingKind shared_cores{"shared_cores", "pairs", "the number of CPU pairs that share a core"};
inline const FindingKind scaling{"scaling/*", "ratio", "the speed-up of *-bound work on all cores"};
inline const FindingKind second_thread{"second_thread/*", "ratio", "a second thread's gain in *-bound work"};
inline const FindingKind remote_memory{"remote_memory", "ratio", "the slowdown of another node's memory"};
inline const FindingKind far_transfer{"far_*", "ratio", "the slowdown of a device * on the far NUMA node"};
inline const FindingKind advice{.id = "advice", .label = "the best CPUs for timing"};

inline const FindingKinds all{neighbours, host_time,     event_time,    latency,      spread, shared_cores,
                              scaling,    second_thread, remote_memory, far_transfer, advice};
}  // namespace kinds

// A busy sibling about halves the multiplier's rate. A busy chip's lower clock costs less than this.
constexpr double shared_core_slowdown = 1.25;

// The tolerance of a comparison, so that "immune" means "would not fail one".
constexpr double effect_tolerance = 0.03;

// ---- sharing.cpp: which CPUs share a core

using CpuPair = std::pair<int, int>;  // the lower first

Jobs sweep_jobs(const Topology& topology);
Jobs confirmation_jobs(const Readings& readings, const Profile& profile);
Finding sharing_finding(const Readings& readings);

// The topology, with cores as the evidence has them. On bare metal the kernel's word is evidence. In a
// virtual machine only pairs that contention confirmed share a core.
Topology proven_topology(const Readings& readings);

// Before the confirmation: with every pair that the kernel or the sweep suggests, so that "another core" is
// one.
Topology suspected_topology(const Readings& readings);

// ---- conditions.cpp: where things go

// The CPUs of each core in one NUMA node, the device's if it has one, and of the fastest kind there.
std::vector<std::vector<int>> home_cores(const Topology& topology);

// A core's share of the interrupts. It is `heavy` on the one that takes most of the card's, and `some` on
// those that take the rest, and on CPU 0's, which serves most other devices.
enum class InterruptLoad { little, some, heavy };
InterruptLoad interrupt_load(const Topology& topology, const std::vector<int>& core);

struct Layout {
    int home = 0;  // where the submitting thread is pinned
    int node = 0;
    std::optional<int> sibling;
    std::optional<int> other_core;
    std::optional<int> other_socket;
    std::optional<Cpu> remote;  // a CPU of another NUMA node
};

// Needs at least one CPU.
Layout lay_out(const Topology& topology);

Jobs condition_jobs(const Planning& planning, const Layout& layout);

// ---- effects.cpp

Findings condition_findings(const Readings& readings);

// What a busy SMT sibling does, beside the other places of a neighbour.
Answer neighbour_answer(const Readings& readings, const Findings& findings);

// The effect of running unpinned on host time, if it was measured.
std::optional<Effect> unpinned_effect(const Readings& readings);

// One ratio for each process that ran both jobs.
std::vector<double> ratios_by_process(const std::vector<Reading>& with, const std::vector<Reading>& without,
                                      const std::function<double(const Reading&)>& measure);

// A finding with the effect's ratio, interval and influence. Only an immune quantity is trusted.
Finding effect_finding(const FindingKind& kind, const Effect& effect);

// "×1.31 (1.27 to 1.36)"
std::string show_ratio(const Estimate& ratio);

// ---- scaling.cpp

Jobs scaling_jobs(const Planning& planning, const Topology& topology);
Findings scaling_findings(const Readings& readings);

}  // namespace tickproof::suites::smt
