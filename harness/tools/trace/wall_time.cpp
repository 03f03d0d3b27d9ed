#include "tools/trace/wall_time.hpp"

#include <cmath>

#include "tools/trace/timer.hpp"

namespace tickproof::trace {
namespace {

// A part is then off by about a millionth of the wall time, times the root of the number of its spans.
constexpr std::int64_t most_instants = 1 << 20;
constexpr std::int64_t shortest_step_ns = 100;

// As many as the page can show.
constexpr std::size_t timeline_slices = 100;

TimePart part_of_call(TraceKind kind, bool device_timed) {
    switch (kind) {
        case TraceKind::start_up:
            return TimePart::start_up;
        case TraceKind::build:
        case TraceKind::create_kernel:
            return TimePart::builds;
        case TraceKind::allocate:
        case TraceKind::create_buffer:
            return TimePart::allocation;
        default:
            return device_timed ? TimePart::device_idle : TimePart::device;
    }
}

}  // namespace

WallTime::WallTime(const TraceManifest& manifest, bool timers_trusted)
    : repeats_(manifest.repeats), split_{.device_timed = timers_trusted} {
    begin_repeat();
}

void WallTime::begin_repeat() {
    instants_.clear();
    started_ = false;
    if (split_.repeats.size() < repeats_.size()) {
        present_ = repeats_[split_.repeats.size()];
        const std::int64_t wall_ns = present_.end_ns - present_.begin_ns;
        instants_.resize(std::clamp<std::int64_t>(wall_ns / shortest_step_ns, 1, most_instants),
                         TimePart::host);
        step_ns_ = static_cast<double>(wall_ns) / static_cast<double>(instants_.size());
    }
}

void WallTime::end_repeat() {
    PartTimes& whole = split_.repeats.emplace_back();
    split_.slices.assign(timeline_slices, {});
    for (std::size_t slice = 0; slice < timeline_slices; ++slice) {
        std::array<std::size_t, std::tuple_size_v<PartTimes>> counts{};
        const std::size_t end = instants_.size() * (slice + 1) / timeline_slices;
        for (std::size_t at = instants_.size() * slice / timeline_slices; at < end; ++at) {
            ++counts[static_cast<std::size_t>(instants_[at])];
        }
        for (std::size_t part = 0; part < counts.size(); ++part) {
            whole.at(part) += split_.slices[slice].at(part) = step_ns_ * static_cast<double>(counts.at(part));
        }
    }
    begin_repeat();
}

void WallTime::mark(TimePart part, double from_ns, double to_ns) {
    const auto place = [this](double ns) {
        return instants_.data() +
               std::llround(std::clamp(ns / step_ns_, 0.0, static_cast<double>(instants_.size())));
    };
    for (TimePart *instant = place(from_ns), *end = place(to_ns); instant < end; ++instant) {
        *instant = *instant < part ? part : *instant;
    }
}

void WallTime::mark_call(TimePart part, std::int64_t from_ns, std::int64_t to_ns) {
    mark(part, static_cast<double>(from_ns - present_.begin_ns),
         static_cast<double>(to_ns - present_.begin_ns));
}

void WallTime::begin_process(const TraceRecord& record) {
    while (split_.repeats.size() + 1 < repeats_.size() &&
           record.begin_ns >= repeats_[split_.repeats.size() + 1].begin_ns) {
        end_repeat();
    }
    if (!std::exchange(started_, true)) {
        mark_call(TimePart::start_up, present_.begin_ns, record.begin_ns);
    }
    spans_ = {};
}

void WallTime::add_command(const TraceRecord& record) {
    CommandTotal& total = split_.commands[record.kind];
    ++total.count;
    if (record.wait_ns != 0) {
        mark_call(part_of_call(TraceKind::wait, split_.device_timed), record.wait_ns, record.done_ns);
    }
    if (!split_.device_timed || !event_ns(record)) {
        return;
    }
    const auto [start_ns, duration_ns] = spans_.place(record, present_.begin_ns);
    mark(record.kind == TraceKind::kernel ? TimePart::kernels : TimePart::transfers, start_ns,
         start_ns + duration_ns);
    if (record.size != 0) {
        total.bytes += static_cast<double>(record.size);
        total.ns += duration_ns;
    }
}

void WallTime::add(const TraceRecord& record) {
    if (record.kind == TraceKind::process) {
        begin_process(record);
    }
    if (record.is_call()) {
        const TraceKind kind = record.kind == TraceKind::failed_call ? record.call : record.kind;
        mark_call(part_of_call(kind, split_.device_timed), record.begin_ns, record.returned_ns);
    }
    if (record.is_command()) {
        add_command(record);
    }
}

TimeSplit WallTime::split() && {
    while (split_.repeats.size() < repeats_.size()) {
        end_repeat();
    }
    return std::move(split_);
}

}  // namespace tickproof::trace
