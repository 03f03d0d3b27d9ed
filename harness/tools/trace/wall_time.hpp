// Splits a program's wall time into parts that add up to it.
#pragma once

#include <array>
#include <vector>

#include "model/finding.hpp"
#include "tools/trace/device_spans.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof::trace {

// Where several go on at once, the instant belongs to the last of them in this list.
enum class TimePart : std::uint8_t {
    host,
    device_idle,  // the program is in a launch, transfer or wait, and the device runs nothing
    device,       // the same calls, where no trusted timer says when the device ran
    allocation,
    start_up,
    builds,
    transfers,
    kernels,
};
constexpr std::array<std::string_view, 8> spellings(TimePart /*tag*/) {
    return {"host", "device_idle", "device", "allocation", "start_up", "builds", "transfers", "kernels"};
}

using PartTimes = std::array<double, spellings(TimePart{}).size()>;  // in ns

// Of the commands of one kind, in all repeats.
struct CommandTotal {
    std::int64_t count = 0;
    double bytes = 0;  // of the timed ones whose size is known
    double ns = 0;     // of the same
};

struct TimeSplit {
    bool device_timed = false;
    std::vector<PartTimes> repeats;
    std::vector<PartTimes> slices;  // of the last repeat, in even steps
    std::map<TraceKind, CommandTotal> commands;
};

// It notes the part at evenly spaced instants, so that its memory does not grow with the launches.
class WallTime {
public:
    WallTime(const TraceManifest& manifest, bool timers_trusted);

    void add(const TraceRecord& record);
    TimeSplit split() &&;

private:
    void begin_process(const TraceRecord& record);
    void add_command(const TraceRecord& record);
    void end_repeat();
    void begin_repeat();
    void mark(TimePart part, double from_ns, double to_ns);
    void mark_call(TimePart part, std::int64_t from_ns, std::int64_t to_ns);

    const std::vector<Repeat>& repeats_;
    TimeSplit split_;
    Repeat present_;
    bool started_ = false;
    double step_ns_ = 1;
    std::vector<TimePart> instants_;
    DeviceSpans spans_;
};

// Adds the section `time` with its figures, the terminal's table, and the metrics that `compare` reads.
void report_wall_time(const TimeSplit& split, const TraceManifest& manifest, Judgement& judgement);

}  // namespace tickproof::trace
