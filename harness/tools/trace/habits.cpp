#include "tools/trace/habits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"

namespace tickproof::trace {
namespace {

// Once may be a warm-up or a check, and twice is a habit.
constexpr std::int64_t least_repeats = 2;

// A wait costs some tens of microseconds, which matters only beside a kernel about as short.
constexpr double tiny_launch_ns = 100 * microsecond;
constexpr std::int64_t least_waiting_streak = 20;
constexpr double dearest_wait_ns = millisecond;  // more is a first run or a stall, and not the habit's cost

// Sending a few parameters again costs no more than finding out whether they changed.
constexpr std::uint64_t least_resent_bytes = kibibyte;

// A cheaper habit is listed, but stays out of the headline.
constexpr double headline_share = 0.01;

// Past these, the oldest knowledge is dropped, which can only hide a repeat.
constexpr std::size_t most_remembered = 16'384;
constexpr std::size_t most_ranges = 16;

template <typename Table>
Table& bounded(Table& table, std::size_t most = most_remembered) {
    if (table.size() > most) {
        table.clear();
    }
    return table;
}

double call_ns(const TraceRecord& record) {
    return static_cast<double>(record.returned_ns - record.begin_ns);
}

}  // namespace

void Habits::Waste::add(const Waste& more) {
    times += more.times;
    ns += more.ns;
    bytes += more.bytes;
}

void Habits::add(const TracedProcess& process, const TraceRecord& record) {
    saw_opencl_ = saw_opencl_ || (record.is_call() && !record.has(TraceRecord::from_cupti));
    std::optional<double> trusted_ns;
    if (record.is_command()) {
        const auto timer = timers_.find(process.text(record.device));
        trusted_ns = timer == timers_.end() || timer->second.untrusted() ? std::nullopt : event_ns(record);
    }
    if (record.is_command() && record.kind != TraceKind::kernel) {
        memory_.waiting_streaks.erase(record.thread);
    }
    switch (record.kind) {
        case TraceKind::process:
            memory_ = {};
            break;
        case TraceKind::build:
            if (record.sample != 0 && !bounded(memory_.builds).insert(record.sample).second) {
                rebuilds_.add({1, call_ns(record)});
            }
            break;
        case TraceKind::release_kernel:
            ++bounded(memory_.released_kernels)[record.sample];
            break;
        // Several kernels of one name at a time are sound, such as one for each thread.
        case TraceKind::create_kernel:
            if (std::int64_t& released = bounded(memory_.released_kernels)[record.sample]; released > 0) {
                --released;
                recreations_.add({1, call_ns(record)});
                recreated_kernel_ = process.text(record.subject);
            }
            break;
        case TraceKind::kernel:
            add_launch(record, trusted_ns);
            break;
        case TraceKind::write:
        case TraceKind::create_buffer:
            add_send(record, trusted_ns);
            break;
        default:
            // A copy, fill or map changes the buffer, and one that is read back holds a kernel's results.
            if (record.is_command() &&
                (record.kind != TraceKind::read || !record.has(TraceRecord::read_only))) {
                memory_.buffers.erase(record.subject);
            }
    }
}

void Habits::add_send(const TraceRecord& record, std::optional<double> trusted_ns) {
    if (record.subject == 0 || record.sample == 0) {
        memory_.buffers.erase(record.subject);
        return;
    }
    std::map<std::uint64_t, Sent>& ranges = bounded(bounded(memory_.buffers)[record.subject], most_ranges);
    const auto earlier = ranges.find(record.offset);
    if (earlier == ranges.end() || earlier->second.size != record.size ||
        earlier->second.sample != record.sample) {
        std::erase_if(ranges, [&](const auto& range) {
            return range.first < record.offset + record.size &&
                   record.offset < range.first + range.second.size;
        });
        ranges[record.offset] = {record.size, record.sample, record.whole};
        return;
    }
    Sent& sent = earlier->second;
    if (sent.whole != 0 && record.whole != 0) {
        sent.sample_suffices = sent.sample_suffices.value_or(true) && sent.whole == record.whole;
    }
    sent.whole = record.whole != 0 ? record.whole : sent.whole;
    sent.unproved.add(
        {1, std::max(call_ns(record), trusted_ns.value_or(0)), static_cast<double>(record.size)});
    if (sent.sample_suffices.value_or(false) && record.size >= least_resent_bytes) {
        resends_.add(std::exchange(sent.unproved, {}));
        resent_writable_ = resent_writable_ || !record.has(TraceRecord::read_only);
    }
}

void Habits::add_launch(const TraceRecord& record, std::optional<double> trusted_ns) {
    Waste& streak = bounded(memory_.waiting_streaks)[record.thread];
    if (!record.has(TraceRecord::waited_alone)) {
        streak = {};
        return;
    }
    const auto host_ns = static_cast<double>(record.done_ns - record.begin_ns);
    if (trusted_ns.value_or(host_ns) > tiny_launch_ns) {
        return;
    }
    const double calls_ns = call_ns(record) + static_cast<double>(record.done_ns - record.wait_ns);
    const Waste wait{1, std::clamp(calls_ns - trusted_ns.value_or(0), 0.0, dearest_wait_ns)};
    streak.add(wait);
    if (streak.times >= least_waiting_streak) {
        waits_.add(streak.times == least_waiting_streak ? streak : wait);
    }
}

Findings Habits::findings(std::int64_t runs, double wall_ns) const {
    const auto in_one_run = [runs](const Waste& all) {
        return Waste{all.times / runs, all.ns / static_cast<double>(runs),
                     all.bytes / static_cast<double>(runs)};
    };
    const Waste rebuilds = in_one_run(rebuilds_);
    const Waste recreations = in_one_run(recreations_);
    const Waste resends = in_one_run(resends_);
    const Waste waits = in_one_run(waits_);
    Findings findings;
    const auto add = [&](const char* id, const Waste& waste, const char* absent, Finding habit) {
        if (waste.times < least_repeats) {
            habit = {.summary = absent};
        } else {
            habit.verdict = Grade::limited;
            habit.key = true;
            habit.headline = waste.ns >= headline_share * wall_ns ? habit.headline : "";
        }
        habit.id = fmt::format("habits/{}", id);
        habit.value = waste.ns;
        habit.unit = "ns";
        habit.details["count"] = static_cast<double>(waste.times);
        findings.push_back(std::move(habit));
    };
    add("rebuild", rebuilds, "No program was built over and over.",
        {.summary = fmt::format("A program was rebuilt from the same source and options {}, which took {}.",
                                show_count(rebuilds.times, "time"), show_time(rebuilds.ns)),
         .remedy = "Build each program once, and keep it and its context.",
         .headline = "it rebuilds the same program"});
    add("recreate_kernel", recreations, "No kernel was created over and over.",
        {.summary =
             fmt::format("A kernel such as {} was released and created again {}, which took {}.",
                         recreated_kernel_, show_count(recreations.times, "time"), show_time(recreations.ns)),
         .remedy = "Create each kernel once, and only set its arguments again.",
         .headline = "it recreates kernels"});
    add("resend", resends, "No buffer was seen to be sent the same data over and over.",
        {.summary = fmt::format(
             "Unchanged data was copied to a buffer again {}, {} in all, which took {}{}.",
             show_count(resends.times, "time"), show_bytes(resends.bytes), show_time(resends.ns),
             resent_writable_ ? "; that is needless unless a kernel overwrote it in between" : ""),
         .remedy = "Send it once and keep the buffer. To reset a buffer, fill or copy it on the device.",
         .headline = "it sends unchanged data again"});
    if (!saw_opencl_) {
        for (Finding& finding : findings) {
            finding = not_measured(finding.id, "This habit is looked for only in OpenCL programs.");
        }
    }
    add("wait_each_launch", waits, "The program did not wait after each of many tiny launches.",
        {.summary = fmt::format("The program waited after each of {} under {}, which cost up to {}.",
                                show_count(waits.times, "launch", "launches"), show_time(tiny_launch_ns),
                                show_time(waits.ns)),
         .remedy = "Enqueue many launches and wait once; an in-order queue keeps their order.",
         .headline = "it waits after every tiny launch"});
    std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
        return std::pair(finding.verdict == Grade::limited, finding.value);
    });
    return findings;
}

}  // namespace tickproof::trace
