#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "instruments/perf/perf_calls.hpp"

namespace tickproof {

// Counters that the kernel schedules together and one call reads. They are never reset: a reset clears
// neither time and can leave an exited thread's count behind, so a count is the difference of two reads.
class CounterGroup {
public:
    CounterGroup(PerfCalls& calls, pid_t thread, int cpu) : calls_(calls), thread_(thread), cpu_(cpu) {}
    ~CounterGroup();
    CounterGroup(const CounterGroup&) = delete;
    CounterGroup& operator=(const CounterGroup&) = delete;

    // Gives the member's index, or the negated errno.
    int add(perf_event_attr attributes);
    bool empty() const { return descriptors_.empty(); }

    // After the last add(): a member that joins a running group may wait for the next context switch.
    void enable() { calls_.enable(descriptors_.front()); }

    // Neither allocates.
    void read_before() { read(before_); }
    void read_after() { read(after_); }

    struct Change {
        std::int64_t value = 0;
        std::int64_t enabled_ns = 0;
        std::int64_t running_ns = 0;
    };

    // Empty when either read failed.
    std::optional<Change> change(int member) const;

private:
    struct Snapshot {
        std::vector<std::uint64_t> words;  // the number of members, both times, then the values
        std::int64_t bytes_read = 0;
    };

    void read(Snapshot& snapshot) {
        snapshot.bytes_read = calls_.read(descriptors_.front(), snapshot.words);
        if (snapshot.bytes_read < 0) [[unlikely]] {
            read_again(snapshot);
        }
    }
    void read_again(Snapshot& snapshot);

    PerfCalls& calls_;
    pid_t thread_;
    int cpu_;
    std::vector<int> descriptors_;
    Snapshot before_;
    Snapshot after_;
};

}  // namespace tickproof
