#include "tools/trace/operations.hpp"

#include <algorithm>

#include "judge/series/recurrence.hpp"
#include "model/units.hpp"

namespace tickproof::trace {
namespace {

// These bound the judge's memory and the page. What exceeds the last two is pooled.
constexpr std::size_t sampled_times = 2048;
constexpr std::size_t window_events = 16'384;
constexpr std::size_t most_sizes = 6;
constexpr std::size_t most_operations = 200;

// A stall shows only against enough runs.
constexpr std::size_t least_runs_for_stalls = 8;

// A program that waits later than this did other work first, which its host time would include.
constexpr std::int64_t prompt_wait_ns = 100 * microsecond;

std::optional<double> host_ns(const TraceRecord& record) {
    return record.has(TraceRecord::waited_alone) && record.wait_ns - record.returned_ns <= prompt_wait_ns
               ? std::optional(static_cast<double>(record.done_ns - record.begin_ns))
               : std::nullopt;
}

template <typename Visit>
void each_time(Operation& operation, const TraceRecord& record, Visit visit) {
    if (const std::optional<double> ns = event_ns(record)) {
        visit(operation.event, *ns);
    }
    if (const std::optional<double> ns = host_ns(record)) {
        visit(operation.host, *ns);
    }
}

}  // namespace

void Times::add(double ns, bool first, Random& random) {
    ++count;
    total_ns += ns;
    if (first) {
        first_ns = std::max(first_ns.value_or(ns), ns);
    } else if (++later <= static_cast<std::int64_t>(sampled_times)) {
        sample_ns.push_back(ns);
    } else if (const std::size_t place = random() % later; place < sampled_times) {
        sample_ns[place] = ns;
    }
}

double Times::typical_ns() const {
    return sample_ns.empty() ? total_ns / static_cast<double>(count) : median(sample_ns);
}

Operation& Operations::enlist(const TracedProcess& process, const TraceRecord& record) {
    const auto [entry, fresh] = timers_.try_emplace(process.text(record.device));
    Timer* timer = &entry->second;
    if (fresh) {
        timer->device = TracedDevice::of_record(entry->first, record);
        timer->device.uncalibrated = "tickproof was stopped first";
    }
    const bool full = all_.size() >= most_operations;
    std::string name = record.kind == TraceKind::kernel ? process.text(record.subject) : "";
    std::uint64_t build = record.kind == TraceKind::kernel ? record.sample : 0;
    if (full && !name.empty() && !by_name_.contains({timer, record.kind, name, build})) {
        name = "(others)";
        build = 0;
    }
    auto& sizes = by_name_[{timer, record.kind, name, build}];
    const std::uint64_t size =
        sizes.contains(record.size) || (!full && sizes.size() < most_sizes) ? record.size : 0;
    Operation*& operation = sizes[size];
    if (operation == nullptr) {
        operation = &all_.emplace_back(Operation{timer, record.kind, std::move(name), size, build,
                                                 build == 0 ? "" : process.text_or_empty(record.detail)});
    }
    return *operation;
}

Operations::Found Operations::find(const TracedProcess& process, const TraceRecord& record) {
    Operation& operation = enlist(process, record);
    return {&operation, std::exchange(operation.last_process, process_) != process_};
}

void Operations::add(const TracedProcess& process, const TraceRecord& record) {
    if (record.kind == TraceKind::process || window_.size() == window_events) {
        check_window();
    }
    process_ += record.kind == TraceKind::process ? 1 : 0;
    if (!record.is_command()) {
        return;
    }
    const Found found = find(process, record);
    ++found.operation->commands;
    each_time(*found.operation, record,
              [&](Times& times, double ns) { times.add(ns, found.first, random_); });
    if (record.has(TraceRecord::stamped)) {
        window_.emplace_back(record, found.operation);
    }
}

void Operations::check_window() {
    std::ranges::stable_sort(
        window_, {}, [](const auto& entry) { return std::pair(entry.first.device, entry.first.begin_ns); });
    for (auto begin = window_.begin(); begin != window_.end();) {
        std::vector<TraceRecord> commands;
        auto end = begin;
        for (; end != window_.end() && end->first.device == begin->first.device; ++end) {
            commands.push_back(end->first);
        }
        for (const Violation& violation : begin->second->timer->check(commands)) {
            Operation& operation = *begin[static_cast<std::ptrdiff_t>(violation.event)].second;
            operation.faults[violation.fault].add(violation);
        }
        begin = end;
    }
    window_.clear();
}

void Operations::end_first_pass() {
    check_window();
    for (Operation& operation : all_) {
        operation.one_of_several_builds = std::ranges::any_of(all_, [&](const Operation& other) {
            return other.timer == operation.timer && other.name == operation.name &&
                   other.build != operation.build;
        });
        for (Times* times : {&operation.event, &operation.host}) {
            if (operation.size != 0 && times->sample_ns.size() >= least_runs_for_stalls) {
                times->stall_above_ns =
                    slow_threshold(times->sample_ns, least_stall(times->sample_ns, lone_stall));
            }
        }
    }
}

void Operations::count_stalls(const TracedProcess& process, const TraceRecord& record) {
    process_ += record.kind == TraceKind::process ? 1 : 0;
    if (!record.is_command()) {
        return;
    }
    const Found found = find(process, record);
    each_time(*found.operation, record, [&](Times& times, double ns) {
        if (!found.first && times.stall_above_ns > 0 && ns > times.stall_above_ns) {
            ++times.stalls;
            times.longest_stall_ns = std::max(times.longest_stall_ns, ns);
        }
    });
}

}  // namespace tickproof::trace
