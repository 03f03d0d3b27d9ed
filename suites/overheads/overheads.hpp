#pragma once

#include <array>
#include <string>
#include <string_view>

#include "suite/suite.hpp"

namespace tickproof::suites::overheads {

// The variants of the job "launch".
enum LaunchArm : int { plain_queue, profiling_queue };

constexpr std::array<int, 3> thread_counts{1, 2, 4};

struct Direction {
    workload::TransferCommand command;
    const char* label;
};
constexpr std::array<Direction, 2> directions{{{workload::TransferCommand::write, "to the device"},
                                               {workload::TransferCommand::read, "from the device"}}};

// One way to move bytes between the host and a buffer.
struct Route {
    const char* name;
    const char* label;
    workload::HostMemory memory;
    bool blocking;

    // Its bytes pass through a copy that the host makes.
    constexpr bool staged() const { return memory != workload::HostMemory::pinned; }
};
constexpr std::array<Route, 5> routes{
    {{"pageable", "pageable", workload::HostMemory::pageable, false},
     {"pageable_blocking", "pageable, blocking", workload::HostMemory::pageable, true},
     {"pinned", "pinned", workload::HostMemory::pinned, false},
     {"pinned_blocking", "pinned, blocking", workload::HostMemory::pinned, true},
     {"mapped", "mapped", workload::HostMemory::mapped, true}}};

// Also the stem of its findings' ids.
inline std::string transfer_job_name(const Direction& direction, const Route& route) {
    return fmt::format("transfer/{}/{}", name_of(direction.command), route.name);
}

inline std::string best_transfer_name(const Direction& direction) {
    return fmt::format("transfer/{}/best", name_of(direction.command));
}

Jobs plan(const Planning& planning);
std::vector<MetricRule> metrics();

// A positive quantity, from one summary for each process of the job. Its summary is `before`, the value
// and `after`; without summaries it is not measured.
Finding quantity(const Readings& readings, std::string_view job, std::string id, Values per_process,
                 std::string unit, std::string_view before, std::string_view after = {});

// Does nothing for a finding without a value.
void add_row(Intervals& plot, std::string label, std::string group, const Finding& finding);

Findings judge_launches(const Readings& readings);
Findings judge_waiting(const Readings& readings);
Findings judge_lifetimes(const Readings& readings);
Findings judge_cheap_calls(const Readings& readings);
Findings judge_transfers(const Readings& readings);

}  // namespace tickproof::suites::overheads
