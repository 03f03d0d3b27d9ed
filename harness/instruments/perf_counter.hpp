#pragma once

#include <filesystem>
#include <string>

#include "instruments/perf_calls.hpp"
#include "model/count.hpp"

namespace tickproof {

// One event, counted over the calling thread and every thread and process that it starts from now on, in the
// widest scope that the user is allowed. One that cannot be opened gives its reason in place of each count.
class PerfCounter {
public:
    // `event` is one of perf's generic names, such as "page-faults".
    PerfCounter(const std::string& event, PerfCalls& calls, const std::filesystem::path& root);
    ~PerfCounter();
    PerfCounter(const PerfCounter&) = delete;
    PerfCounter& operator=(const PerfCounter&) = delete;

    // Running totals. A reset clears neither time and can leave an exited thread's count behind, so the
    // counter is never reset, and a count is the difference of two of these.
    struct Totals {
        std::uint64_t value = 0;
        std::uint64_t enabled_ns = 0;
        std::uint64_t running_ns = 0;
    };

    // Does not allocate.
    std::optional<Totals> read() const;

    Count between(const std::optional<Totals>& before, const std::optional<Totals>& after) const;

private:
    PerfCalls& calls_;
    int descriptor_ = -1;
    Count blank_;  // the name and scope, or the refusal
};

}  // namespace tickproof
