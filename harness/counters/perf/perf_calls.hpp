#pragma once

#include <perfmon/perf_event.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>

namespace tickproof {

// perf_event_attr as of Linux 6.3, whose last field older headers lack.
struct PerfAttributes : perf_event_attr {
    std::uint64_t config3 = 0;
};

// As the kernel reads them. One before 6.3 takes this size too, as long as config3 is zero.
using AttributeWords = std::array<std::uint64_t, 17>;
AttributeWords attribute_words(PerfAttributes attributes);

// The system calls behind a counter, so that a test can play a PMU or a kernel that refuses.
// A failure is returned as the negated errno.
class PerfCalls {
public:
    virtual ~PerfCalls() = default;

    // Gives a descriptor. The arguments are perf_event_open's.
    virtual int open(const PerfAttributes& attributes, pid_t thread, int cpu, int group) = 0;

    // Starts a group that was opened disabled.
    virtual void enable(int leader) = 0;

    // Gives the number of bytes read.
    virtual std::int64_t read(int descriptor, std::span<std::uint64_t> words) = 0;

    virtual void close(int descriptor) = 0;
};

PerfCalls& kernel_perf_calls();

// The machine that counts: this one, or a test's.
struct CounterHost {
    PerfCalls& calls = kernel_perf_calls();
    std::filesystem::path root = "/";  // of /sys and /proc
};

}  // namespace tickproof
