#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "model/error.hpp"
#include "runs/json.hpp"
#include "tools/trace/device_spans.hpp"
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
            lanes_.clear();
            spans_ = {};
            return;
        }
        if ((!record.is_call() && !record.is_command()) || ++calls_ > most_timeline_calls) {
            return;
        }
        if (!std::exchange(named_, true)) {
            label("process_name", process_, process.text(trace_program_text));
        }
        const std::string kind(name_of(record.kind));
        const std::string name = record.kind == TraceKind::kernel ? process.text(record.subject) : kind;
        if (record.is_call()) {
            // A driver's first call can begin before the layer's first record.
            const std::int64_t begin_ns = std::max(record.begin_ns, origin_ns_);
            span(call_name(record, name), "host", record.thread, since_origin(begin_ns),
                 static_cast<double>(record.returned_ns - begin_ns));
        }
        if (record.wait_ns != 0 && !record.has(TraceRecord::from_cupti)) {  // CUDA's have their own records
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
    static constexpr double unseen_overlap_ns = 1000;  // commands back to back stay on one track

    struct Lane {
        std::uint32_t track = 0;
        double free_ns = 0;
    };

    static std::string call_name(const TraceRecord& record, const std::string& name) {
        if (record.kind == TraceKind::failed_call) {
            return fmt::format("failed {}", name_of(record.call));
        }
        if (record.kind == TraceKind::enqueue || record.call == TraceKind::graph) {
            return fmt::format("enqueue {}", name_of(record.call));
        }
        return record.is_command() ? "enqueue " + name : name;
    }

    double since_origin(std::int64_t host_ns) const { return static_cast<double>(host_ns - origin_ns_); }

    void device_span(const std::string& name, const TracedProcess& process, const TraceRecord& record) {
        std::vector<Lane>& lanes = lanes_[record.queue];
        auto [start_ns, duration_ns] = spans_.place(record, origin_ns_);
        auto lane = std::ranges::min_element(lanes, {}, &Lane::free_ns);
        if (lanes.empty() || (lane->free_ns > start_ns + unseen_overlap_ns &&
                              !record.has(TraceRecord::in_order) && lanes.size() < most_lanes)) {
            lane = lanes.insert(lanes.end(), {.track = next_track_++, .free_ns = start_ns});
            label("thread_name", lane->track,
                  fmt::format("{} {} on {}", record.has(TraceRecord::from_cupti) ? "stream" : "queue",
                              record.queue, TracedDevice::from_text(process.text(record.device)).name));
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
    trace::DeviceSpans spans_;
    std::map<std::uint32_t, std::vector<Lane>> lanes_;  // by queue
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
