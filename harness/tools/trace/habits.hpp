#pragma once

#include <map>
#include <set>

#include "tools/trace/timer.hpp"

namespace tickproof::trace {

// Finds work that a process does again for nothing. It needs the timers' verdicts before the records.
class Habits {
public:
    explicit Habits(const Timers& timers) : timers_(timers) {}

    void add(const TracedProcess& process, const TraceRecord& record);

    // The costliest first. Counts and costs are those of one run of the program, which took `wall_ns`.
    Findings findings(std::int64_t runs, double wall_ns) const;

private:
    struct Waste {
        std::int64_t times = 0;
        double ns = 0;
        double bytes = 0;

        void add(const Waste& more);
    };

    // What one range of a buffer was last sent.
    struct Sent {
        std::uint64_t size = 0;
        std::uint64_t sample = 0;
        std::uint64_t whole = 0;
        std::optional<bool> sample_suffices;  // whether whole hashes have so far agreed with the sample
        Waste unproved;
    };

    // What is remembered of the present process.
    struct Memory {
        std::set<std::uint64_t> builds;
        std::map<std::uint64_t, std::int64_t> released_kernels;
        std::map<std::uint32_t, std::map<std::uint64_t, Sent>> buffers;  // by number and offset
        std::map<std::uint32_t, Waste> waiting_streaks;                  // by thread
    };

    void add_send(const TraceRecord& record, std::optional<double> trusted_ns);
    void add_launch(const TraceRecord& record, std::optional<double> trusted_ns);

    const Timers& timers_;
    Memory memory_;
    bool saw_opencl_ = false;
    Waste rebuilds_;
    Waste recreations_;
    std::string recreated_kernel_;
    Waste resends_;
    bool resent_writable_ = false;
    Waste waits_;
};

}  // namespace tickproof::trace
