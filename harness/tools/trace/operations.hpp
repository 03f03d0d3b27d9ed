#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "stats/random.hpp"
#include "tools/trace/timer.hpp"

namespace tickproof::trace {

// The times of one operation by one timer, in bounded memory.
struct Times {
    std::int64_t count = 0;
    double total_ns = 0;
    std::optional<double> first_ns;  // the slowest of the processes' first runs
    std::int64_t later = 0;
    std::vector<double> sample_ns;  // drawn evenly from the later runs
    double stall_above_ns = 0;
    std::int64_t stalls = 0;
    double longest_stall_ns = 0;

    void add(double ns, bool first, Random& random);
    double typical_ns() const;
};

// The commands of one kind, name, build and size on one device.
struct Operation {
    Timer* timer = nullptr;
    TraceKind kind = TraceKind::kernel;
    std::string name;
    std::uint64_t size = 0;  // 0 for mixed or unknown sizes
    std::uint64_t build = 0;
    std::string build_detail;  // its options
    bool one_of_several_builds = false;
    std::int64_t commands = 0;
    Times event;
    Times host;  // from the enqueue to the end of a wait for that command alone
    FaultTallies faults;
    std::int64_t last_process = -1;
};

// Sorts commands into operations, and checks their stamps. It needs the records twice, since a stall is
// known only against the typical time.
class Operations {
public:
    explicit Operations(Timers& timers) : timers_(timers) {}

    void add(const TracedProcess& process, const TraceRecord& record);
    void end_first_pass();
    void count_stalls(const TracedProcess& process, const TraceRecord& record);

    const std::deque<Operation>& all() const { return all_; }

private:
    struct Found {
        Operation* operation;
        bool first;  // in its process
    };
    Found find(const TracedProcess& process, const TraceRecord& record);
    Operation& enlist(const TracedProcess& process, const TraceRecord& record);
    void check_window();

    Timers& timers_;
    std::deque<Operation> all_;
    std::map<std::tuple<Timer*, TraceKind, std::string, std::uint64_t>, std::map<std::uint64_t, Operation*>>
        by_name_;
    std::vector<std::pair<TraceRecord, Operation*>> window_;
    std::int64_t process_ = 0;
    Random random_;
};

// One finding for each operation, the costliest first, with a table and a plot on the first.
Findings operation_findings(const std::deque<Operation>& operations, bool several_devices);

// For a sentence or a label. The names of C++ templates can fill a screen.
std::string shortened(const std::string& text);

// "0:1 NAME", which tells like devices apart.
std::string device_subject(const TracedDevice& device);

}  // namespace tickproof::trace
