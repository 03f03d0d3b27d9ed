#include "suite/launch_trace.hpp"

#include <algorithm>
#include <utility>

#include "stats/summary.hpp"

namespace tickproof {
namespace {

constexpr double least_stall_share = 0.5;  // of a launch-to-launch time
constexpr double least_stall_ns = 25'000;  // above a page fault or a timer interrupt in the harness itself

}  // namespace

LaunchTrace trace_of(const Reading& reading, std::optional<double> tick) {
    const auto samples = reading.samples();
    const bool queued = reading.job->timing.mode != Mode::serial;
    LaunchTrace trace;
    std::vector<double> spans = reading.values(queued ? Channel::event : Channel::host);
    if (spans.size() < std::max<std::size_t>(2, samples.size()) || (queued && !tick)) {
        return trace;
    }
    for (const Sample& sample : samples) {
        trace.starts.push_back(static_cast<double>(
            queued ? elapsed(*(*samples[0].stamps)[Stamp::start], *(*sample.stamps)[Stamp::start])
                   : sample.host_begin_ns - samples[0].host_begin_ns));
    }
    for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
        // The wait between two batches is the harness's own doing.
        const bool waited = queued && samples[i].batch != samples[i + 1].batch;
        trace.cycles.push_back(waited ? spans[i] : trace.starts[i + 1] - trace.starts[i]);
        trace.places[in_gap].push_back(trace.cycles.back() - spans[i]);
    }
    trace.starts.pop_back();
    if (tick) {
        trace.places[in_kernel] = reading.values(Channel::event);
    }
    if (!queued) {
        trace.places[in_call] = std::move(spans);
    }
    trace.least_excess =
        std::max({least_stall_ns, least_stall_share * median(trace.cycles), 2 * tick.value_or(0)});
    return trace;
}

}  // namespace tickproof
