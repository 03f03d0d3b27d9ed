#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "counters/instrument.hpp"
#include "counters/perf/encoding.hpp"
#include "counters/perf/perf_calls.hpp"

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
    int add(PerfAttributes attributes);
    bool empty() const { return descriptors_.empty(); }

    // After the last add(): a member that joins a running group may wait for the next context switch.
    void enable() { calls_.enable(descriptors_.front()); }

    // Neither allocates.
    void read_before() { read(before_); }
    void read_after() { read(after_); }

    struct Change {
        std::int64_t value = 0;
        std::int64_t last_value = 0;  // as the second read gave it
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

// Events counted through perf_event_open, in the widest scope that the user is allowed. Each PMU has its own
// group, so that a busy one cannot take the software events off with its own.
class PerfCounters final : public Instrument {
public:
    // `command` is as in CounterTarget.
    PerfCounters(const std::vector<std::string>& events, std::optional<pid_t> command, CounterHost host);

    void start() override;
    void freeze() override;
    void stop(Trial& trial) override;

    // Some PMU needed a second group, so the kernel will multiplex.
    bool overflowed() const { return overflowed_; }

private:
    struct Member {
        const CounterGroup* group = nullptr;
        int index = 0;
    };
    struct Part {
        Count blank;  // all but the readings; or the refusal
        Encoding encoding;
        std::vector<Member> members;  // one for each thread
    };
    // Sorted from the outside of the window inwards: sockets, other threads, this thread, and within a
    // thread the core PMU last.
    struct Place {
        int nearness = 0;
        pid_t thread = -1;
        bool on_core = false;
        std::string pmu;
        int cpu = -1;
        auto operator<=>(const Place&) const = default;
    };

    void open_parts(std::vector<Part>& parts, bool other_cores);
    void open_part(Part& part);
    int open_in_widest_scope(Part& part);
    int open_members(Part& part);
    int join_group(const Place& place, const PerfAttributes& attributes, Part& part);
    static Count reading_of(const Part& part);
    static void mark_uncounted(const std::vector<Part>& parts, std::span<Count> counts);

    CounterHost host_;
    std::optional<pid_t> command_;
    std::vector<pid_t> threads_;
    std::map<Place, std::list<CounterGroup>> groups_;
    std::vector<CounterGroup*> read_order_;
    std::vector<std::vector<Part>> events_;
    bool overflowed_ = false;
    bool frozen_ = false;
};

}  // namespace tickproof
