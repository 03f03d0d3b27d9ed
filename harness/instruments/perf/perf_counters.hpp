#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "instruments/instrument.hpp"
#include "instruments/perf/counter_group.hpp"
#include "instruments/perf/encoding.hpp"

namespace tickproof {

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
        Count blank;                  // all but the readings; or the refusal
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

    Part open_part(Count blank, Encoding encoding);
    int open_members(const Encoding& encoding, Part& part);
    int join_group(const Place& place, const perf_event_attr& attributes, Part& part);
    static Count reading_of(const Part& part);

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
