#pragma once

#include <algorithm>
#include <map>

#include "model/trial.hpp"
#include "tools/trace/record.hpp"

namespace tickproof::trace {

// Places one process's stamped commands on the host's clock, in the order of their records.
class DeviceSpans {
public:
    struct Span {
        double start_ns = 0;  // from the origin
        double duration_ns = 0;
    };

    Span place(const TraceRecord& record, std::int64_t origin_ns) {
        const auto since_origin = [origin_ns](std::int64_t ns) {
            return static_cast<double>(ns - origin_ns);
        };
        const auto duration_ns = static_cast<double>(elapsed(record.stamps[2], record.stamps[3]));
        double start_ns = since_origin(record.done_ns) - duration_ns;
        if (record.has(TraceRecord::early_stamps)) {
            anchors_[record.queue] = {record.begin_ns, record.stamps[0]};
        }
        if (record.has(TraceRecord::from_cupti)) {
            start_ns = static_cast<double>(elapsed(static_cast<std::uint64_t>(origin_ns), record.stamps[2]));
        } else if (const auto anchor = anchors_.find(record.queue); anchor != anchors_.end()) {
            const auto& [host_ns, queued] = anchor->second;
            start_ns = std::min(
                start_ns, since_origin(host_ns) + static_cast<double>(elapsed(queued, record.stamps[2])));
        }
        return {std::max(start_ns, since_origin(record.begin_ns)), duration_ns};
    }

private:
    // By queue: a command's QUEUED ties the device's clock to its enqueue call.
    std::map<std::uint32_t, std::pair<std::int64_t, std::uint64_t>> anchors_;
};

}  // namespace tickproof::trace
