#include "windows.hpp"

#include <algorithm>

namespace tickproof::suites::counters {
namespace {

// The probe's window 0 holds the worker's own counters.
constexpr int probe_window = 1;

// Negative values stand for what the kernel did not tell.
std::optional<double> recorded(const Trial& trial, const std::string& name, int window, double scale = 1) {
    const auto series = trial.series.find(name);
    if (series == trial.series.end() || window >= std::ssize(series->second) || series->second[window] < 0) {
        return std::nullopt;
    }
    return scale * static_cast<double>(series->second[window]);
}

// One kind of core rightly stands still while the work runs on another.
bool was_unscheduled(const Trial& trial, const std::string& event, int window) {
    bool stood_still = false;
    for (const Count& count : trial.counts) {
        if (count.event != event || count.window != window) {
            continue;
        }
        if (count.one_core_type && count.running_ns > 0) {
            return false;
        }
        stood_still = stood_still || (count.enabled_ns > 0 && count.running_ns == 0);
    }
    return stood_still;
}

Window window_at(const Trial& trial, const std::string& event, int index) {
    const auto witness = [&](const std::string& name) { return recorded(trial, name, index).value_or(0); };
    Window window{.process = trial.process,
                  .size = witness("size"),
                  .done = witness("done"),
                  .host_ns = witness("host_ns"),
                  .tsc_ticks = witness("tsc_ticks"),
                  .faults = witness("faults"),
                  .switches = witness("switches"),
                  .migrations = total_of(trial.counts, "cpu-migrations", index).value,
                  .interrupts = recorded(trial, "interrupts", index),
                  .remote_page_share = recorded(trial, "remote_pages_ppm", index, 1e-6),
                  .huge_page_share = recorded(trial, "huge_pages_ppm", index, 1e-6),
                  .other_socket_share = recorded(trial, "other_socket_pages_ppm", index, 1e-6),
                  .cpuless_share = recorded(trial, "cpuless_pages_ppm", index, 1e-6),
                  .total = total_of(trial.counts, event, index)};
    window.unscheduled = !window.total.value && was_unscheduled(trial, event, index);
    return window;
}

CountTotal scaled(CountTotal total, double factor) {
    if (total.snapshot) {
        return total;
    }
    total.value = *total.value * factor;
    for (auto& [socket, value] : total.by_socket) {
        value *= factor;
    }
    return total;
}

}  // namespace

std::vector<Window> windows_of(const Readings& readings, const std::string& job, const std::string& event) {
    std::vector<Window> windows;
    for (const Reading& reading : readings.starting(job)) {
        if (std::ranges::count(reading.trial->counts, event, &Count::event) == 0) {
            continue;
        }
        const auto count = std::ssize(reading.series("size"));
        for (int index = 1; index < count; ++index) {
            Window window = window_at(*reading.trial, event, index);
            if (window.size > 0) {
                windows.push_back(std::move(window));
            } else if (!windows.empty() && window.total.value && window.host_ns > 0) {
                windows.back().idle = scaled(window.total, windows.back().host_ns / window.host_ns);
            }
        }
    }
    return windows;
}

Probe probe_of(const Readings& readings, const std::string& event) {
    Probe probe{.reason = readings.why_missing("probe")};
    const std::vector<Reading> probes = readings.of("probe");
    if (probes.empty()) {
        return probe;
    }
    for (const Count& count : probes.front().trial->counts) {
        if (count.event != event || count.window != probe_window) {
            continue;
        }
        // One that found no turn in so short a window may well find one in a longer.
        if (!count.raw && count.enabled_ns == 0) {
            return {.reason = count.reason,
                    .remedy = count.remedy,
                    .obstacle = count.obstacle,
                    .reader = count.reader};
        }
        probe.opened = true;
        probe.scope = count.scope;
        probe.reader = count.reader;
        if (count.socket && std::ranges::count(probe.sockets, *count.socket) == 0) {
            probe.sockets.push_back(*count.socket);
        }
    }
    return probe;
}

std::optional<Estimate> read_cost_ns(const Readings& readings, const std::string& event) {
    const std::vector<double> costs_ns = readings.per_process("read_cost", [&](const Reading& reading) {
        return median(reading.series("window_ns/" + event)) / 2;
    });
    return costs_ns.empty() ? std::nullopt : std::optional(estimate_positive(costs_ns));
}

std::optional<double> probed_fact(const Readings& readings, const std::string& series) {
    const std::vector<Reading> probes = readings.of("probe");
    return probes.empty() ? std::nullopt : recorded(*probes.front().trial, series, 0);
}

}  // namespace tickproof::suites::counters
