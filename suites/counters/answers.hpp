#pragma once

// Which work tests which counter, and what a healthy counter may read of it.

#include <string>
#include <vector>

#include "judge/counts/count_grade.hpp"
#include "windows.hpp"

namespace tickproof::suites::counters {

// A job's worth of work; see workloads/known_work.hpp.
struct Work {
    std::string job;                  // answers that name the same job are counted together
    std::string kind;                 // of known work
    std::vector<std::int64_t> sizes;  // ascending
};

// What the bounds of one window take from the others, and from the machine.
struct Setting {
    double ticks_per_ns = 0;
    bool memory_side_cache = false;
};

struct KnownAnswer {
    std::string id;     // of its finding
    std::string event;  // as -e takes it, with :u where the kernel's share would spoil the answer
    std::string unit;
    Work work;
    KnownWindow (*bounds)(const Window&, const Setting&);  // fills in expected, least and most
};

const std::vector<KnownAnswer>& known_answers();

// Why a window says nothing of its counter, over all sockets or on one, if that is so.
std::optional<CountGap> gap_of(const Window& window, std::optional<int> socket);

// The answer's windows, ready to grade: over all sockets, or as one socket counted the work that ran on it.
std::vector<KnownWindow> known_windows(const Readings& readings, const KnownAnswer& answer,
                                       std::optional<int> socket = {});

// The start of the names of a work's jobs, or the name of its job on one socket.
std::string job_name(const Work& work, std::optional<int> socket = {});

}  // namespace tickproof::suites::counters
