#include <algorithm>

#include "overheads.hpp"
#include "suite/series.hpp"

namespace tickproof::suites::overheads {
namespace {

// A wait that sleeps costs a few percent of a core, and one that spins nearly all of it.
constexpr double spinning_cores = 0.5;

Finding launch_rate(const Readings& readings, int threads) {
    const std::vector<double> rates = readings.per_process("threads", [&](const Reading& reading) {
        return static_cast<double>(threads * reading.job->number("launches") * second) /
               median(reading.series(fmt::format("threads_{}_ns", threads)));
    });
    return quantity(readings, "threads", fmt::format("launch/rate/{}", threads), rates, "launches/s",
                    fmt::format("From {}, the device takes", show_count(threads, "host thread")));
}

Figure rate_figure(Intervals plot) {
    const auto [slowest, fastest] = std::ranges::minmax(plot.rows, {}, &Intervals::Row::value);
    return {.name = "overheads-launch-rate",
            .title = fmt::format("The device takes {} to {} launches a second", show_number(slowest.value),
                                 show_number(fastest.value)),
            .caption =
                "Each host thread launches tiny kernels on its own queue and waits once. Where the 95% "
                "intervals overlap, more threads have shown no gain.",
            .body = std::move(plot)};
}

Finding waiting_cost(const Readings& readings, const std::string& way, const std::string& call) {
    const std::string id = "waiting/" + way;
    // Totals, because some kernels count CPU time in steps as long as one wait.
    const std::vector<double> cores = readings.per_process("waiting", [&](const Reading& reading) {
        return mean(reading.series(way + "_cpu_ns")) / mean(reading.series(way + "_wall_ns"));
    });
    if (cores.empty()) {
        return not_measured(id, why_not_timed(readings, "waiting"));
    }
    Finding finding = estimated(id, estimate(cores), "cores");
    if (finding.interval) {
        finding.interval->front() = std::max(0.0, finding.interval->front());
    }
    finding.summary =
        fmt::format("Waiting for a kernel in {} costs {} {} of a core.", call,
                    readings.device().kind == DeviceKind::cpu ? "the waiting thread" : "the process",
                    show_percent(*finding.value));
    grade_within(
        finding, 0, spinning_cores,
        "The waiting thread stays busy: leave it a core, or poll the event's status between sleeps.");
    return finding;
}

}  // namespace

Findings judge_launches(const Readings& readings) {
    const auto latency = [&](std::string id, Channel channel, LaunchArm arm, std::string_view before,
                             std::string_view after) {
        return quantity(readings, "launch", std::move(id), readings.medians("launch", channel, arm), "ns",
                        before, after);
    };
    Findings findings{
        latency("launch", Channel::host, plain_queue, "Launching a tiny kernel and waiting for it takes", ""),
        latency("launch/profiling", Channel::host, profiling_queue, "On a profiling queue, a launch takes",
                ""),
        latency("launch/call", Channel::enqueue, plain_queue, "The enqueue call alone takes",
                " of a launch")};
    findings.front().key = true;

    Intervals rates{.x = {"Rate of all threads", "launches/s", true}};
    for (const int threads : thread_counts) {
        findings.push_back(launch_rate(readings, threads));
        add_row(rates, show_count(threads, "thread"), "", findings.back());
    }
    if (!rates.rows.empty()) {
        findings.back().figures.push_back(rate_figure(std::move(rates)));
    }
    return findings;
}

Findings judge_waiting(const Readings& readings) {
    return {waiting_cost(readings, "events", "clWaitForEvents"), waiting_cost(readings, "finish", "clFinish"),
            waiting_cost(readings, "read", "a blocking read")};
}

}  // namespace tickproof::suites::overheads
