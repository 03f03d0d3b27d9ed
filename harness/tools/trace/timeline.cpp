#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "model/error.hpp"
#include "runs/json.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof {
namespace {

class TimelineWriter {
public:
    TimelineWriter(std::ostream& out, const std::set<std::string>& untrusted)
        : out_(out), untrusted_(untrusted) {}

    void add(const TracedProcess& process, const TraceRecord& record) {
        if (record.kind == TraceKind::process) {
            origin_ns_ = origin_ns_ == 0 ? record.begin_ns : origin_ns_;
            process_ = process.id;
            named_ = false;
            queues_.clear();
            return;
        }
        if (record.kind == TraceKind::release_kernel || ++calls_ > most_timeline_calls) {
            return;
        }
        if (!std::exchange(named_, true)) {
            label("process_name", process_, process.text(trace_program_text));
        }
        const std::string kind(name_of(record.kind));
        const std::string name = record.kind == TraceKind::kernel ? process.text(record.subject) : kind;
        span(record.is_command() ? "enqueue " + name : name, "host", record.thread,
             since_origin(record.begin_ns), static_cast<double>(record.returned_ns - record.begin_ns));
        if (record.wait_ns != 0) {
            span("wait", "host", record.thread, since_origin(record.wait_ns),
                 static_cast<double>(record.done_ns - record.wait_ns));
        }
        if (record.has(TraceRecord::stamped) && !untrusted_.contains(process.text(record.device))) {
            device_span(name, process, record);
        }
    }

private:
    // Above every real thread's id.
    static constexpr std::uint32_t first_device_track = 1U << 23;
    // An out-of-order queue's commands overlap, which one track cannot show.
    static constexpr std::size_t most_lanes = 16;

    struct Lane {
        std::uint32_t track = 0;
        double free_ns = 0;
    };
    struct Queue {
        std::optional<TraceRecord> anchor;  // its QUEUED ties the device's clock to the host's
        std::vector<Lane> lanes;
    };

    double since_origin(std::int64_t host_ns) const { return static_cast<double>(host_ns - origin_ns_); }

    void device_span(const std::string& name, const TracedProcess& process, const TraceRecord& record) {
        Queue& queue = queues_[record.queue];
        if (record.has(TraceRecord::early_stamps)) {
            queue.anchor = record;
        }
        const auto duration_ns = static_cast<double>(elapsed(record.stamps[2], record.stamps[3]));
        double start_ns = since_origin(record.done_ns) - duration_ns;
        if (queue.anchor) {
            start_ns = std::min(start_ns,
                                since_origin(queue.anchor->begin_ns) +
                                    static_cast<double>(elapsed(queue.anchor->stamps[0], record.stamps[2])));
        }
        start_ns = std::max(start_ns, since_origin(record.begin_ns));
        auto lane = std::ranges::min_element(queue.lanes, {}, &Lane::free_ns);
        if (queue.lanes.empty() || (lane->free_ns > start_ns && !record.has(TraceRecord::in_order) &&
                                    queue.lanes.size() < most_lanes)) {
            lane = queue.lanes.insert(queue.lanes.end(), {.track = next_track_++, .free_ns = start_ns});
            label("thread_name", lane->track,
                  fmt::format("queue {} on {}", record.queue,
                              TracedDevice::from_text(process.text(record.device)).name));
        }
        start_ns = std::max(start_ns, lane->free_ns);
        lane->free_ns = start_ns + duration_ns + 1;
        span(name, name_of(record.kind), lane->track, start_ns, duration_ns);
    }

    const std::string& quoted(const std::string& text) {
        const auto [entry, fresh] = quoted_.try_emplace(text);
        if (fresh) {
            entry->second = json::print(json::encode(text), json::Layout::line);
        }
        return entry->second;
    }

    void label(std::string_view what, std::uint32_t track, const std::string& text) {
        out_ << std::exchange(separator_, ",\n")
             << fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                            process_, track, quoted(text));
    }

    void span(const std::string& name, std::string_view category, std::uint32_t track, double start_ns,
              double duration_ns) {
        out_ << std::exchange(separator_, ",\n")
             << fmt::format(R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
                            quoted(name), category, process_, track, start_ns / 1000,
                            std::max(0.0, duration_ns) / 1000);
    }

    std::ostream& out_;
    const std::set<std::string>& untrusted_;
    const char* separator_ = "\n";
    std::int64_t origin_ns_ = 0;
    std::int64_t calls_ = 0;
    std::uint32_t process_ = 0;
    bool named_ = false;
    std::uint32_t next_track_ = first_device_track;
    std::map<std::uint32_t, Queue> queues_;
    std::map<std::string, std::string> quoted_;
};

}  // namespace

void write_timeline(const TraceFolder& trace, const std::set<std::string>& untrusted_devices,
                    const std::filesystem::path& file) {
    std::ofstream out(file);
    out << R"({"displayTimeUnit":"ns","traceEvents":[)";
    TimelineWriter writer(out, untrusted_devices);
    trace.visit(
        [&](const TracedProcess& process, const TraceRecord& record) { writer.add(process, record); });
    if (!(out << "\n]}\n" << std::flush)) {
        throw Error("write " + file.string(), last_error(), "Free some space, and run `tickproof report`.");
    }
}

}  // namespace tickproof
