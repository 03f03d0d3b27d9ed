#include <algorithm>
#include <set>

#include "overheads.hpp"
#include "suite/visits.hpp"

namespace tickproof::suites::overheads {
namespace {

// Of the job's variants; none if it has no trial.
std::set<std::int64_t> sizes_of(const Readings& readings, std::string_view job) {
    std::set<std::int64_t> sizes;
    if (const std::vector<Reading> trials = readings.of(job); !trials.empty()) {
        for (const Variant& variant : trials.front().job->timing.variants) {
            sizes.insert(variant.size);
        }
    }
    return sizes;
}

std::vector<double> transfer_times(const Readings& readings, std::string_view job, std::int64_t bytes) {
    return readings.per_process(job, [&](const Reading& reading) {
        std::vector<double> times;
        for (const Sample& sample : reading.samples()) {
            if (reading.variant(sample).size == bytes) {
                times.push_back(*read(sample, Channel::host));
            }
        }
        return median(times);
    });
}

Finding largest_transfer(const Readings& readings, const std::string& job, const FindingKind& kind,
                         const std::string& way) {
    const std::set<std::int64_t> sizes = sizes_of(readings, job);
    const std::int64_t largest = sizes.empty() ? 0 : *sizes.rbegin();
    const auto bytes = static_cast<double>(largest);
    std::vector<double> rates = transfer_times(readings, job, largest);
    std::ranges::transform(rates, rates.begin(), [&](double ns) { return bytes / ns; });
    Finding finding =
        quantity(readings, job, kind, rates, fmt::format("Moving {} {} runs at", show_bytes(bytes), way));
    if (finding.value) {
        finding.details["bytes"] = bytes;
        finding.work = show_bytes(bytes);
    }
    return finding;
}

// Other traffic on the bus and in host memory comes and goes; these are for comparisons to rest on.
Findings best_transfers(const Readings& readings, const Direction& direction) {
    const std::string job = best_transfer_name(direction);
    const auto fastest_tenth = [&](int variant) {
        return best_visits(readings, job, [variant](const Reading& visit) {
            return quantile(visit.values(Channel::host, variant), 0.1);
        });
    };
    const std::vector<Reading> visits = readings.starting(job);
    const auto bytes =
        static_cast<double>(visits.empty() ? 0 : visits.front().job->timing.variants.back().size);
    std::vector<double> rates = fastest_tenth(1);
    std::ranges::transform(rates, rates.begin(), [&](double ns) { return bytes / ns; });
    Finding rate = quantity(
        readings, job, kinds::best_rate(direction), rates,
        fmt::format("Undisturbed, {} of pinned memory move {} at", show_bytes(bytes), direction.label));
    rate.work = show_bytes(bytes);
    return {rate,
            quantity(readings, job, kinds::best_latency(direction), fastest_tenth(0),
                     fmt::format("Undisturbed, one byte of pinned memory moves {} in", direction.label))};
}

Series time_by_size(const Readings& readings, const std::string& job, std::string name) {
    Series series{.name = std::move(name)};
    for (const std::int64_t bytes : sizes_of(readings, job)) {
        if (const std::vector<double> times = transfer_times(readings, job, bytes); !times.empty()) {
            // The bands of five routes would hide the lines; the findings have the intervals.
            series.x.push_back(static_cast<double>(bytes));
            series.y.push_back(estimate_positive(times).value);
        }
    }
    return series;
}

Figure size_figure(std::vector<Panel> panels) {
    const Series first = panels.front().series.front();
    return {.name = "overheads-transfer-sizes",
            .title = fmt::format("A {} transfer takes {} for one byte and {} for {}", first.name,
                                 show_time(first.y.front()), show_time(first.y.back()),
                                 show_bytes(first.x.back())),
            .caption =
                "Host time from the call to completion. Where a line is flat the call is all the cost, so "
                "gather such transfers into one.",
            .body = SeriesPlot{.x = {"Size", "B", true}, .panels = std::move(panels)}};
}

Figure route_figure(Intervals plot) {
    const auto [slowest, fastest] = std::ranges::minmax(plot.rows, {}, &Intervals::Row::value);
    return {
        .name = "overheads-transfer-rates",
        .title = fmt::format("Large transfers run at {} to {} GB/s", show_number(slowest.value),
                             show_number(fastest.value)),
        .caption =
            "The rate at the largest size, with its 95% interval. Mapped is a map, a copy by the host and "
            "an unmap. Both ways counts the bytes of both directions.",
        .body = std::move(plot)};
}

Finding duplex_rate(const Readings& readings, std::string_view job, const FindingKind& kind,
                    std::string_view before) {
    const std::vector<double> rates = readings.per_process(job, [](const Reading& reading) {
        std::vector<double> pairs;
        for (const Batch& batch : reading.batches()) {
            pairs.push_back(batch.total_size / batch.host_ns);
        }
        return median(pairs);
    });
    return quantity(readings, job, kind, rates, before, " in all");
}

}  // namespace

Findings judge_transfers(const Readings& readings) {
    Findings findings;
    std::vector<Panel> panels;
    Intervals rates{.x = {"Rate", "GB/s", true}};
    for (const Direction& direction : directions) {
        Panel panel{.y = {fmt::format("Time {}", direction.label), "ns", true}};
        for (const Route& route : routes) {
            if (!route.exists_on(readings.device())) {
                continue;
            }
            const std::string job = transfer_job_name(direction, route);
            const std::string way = fmt::format("{} ({})", direction.label, route.label);
            findings.push_back(largest_transfer(readings, job, kinds::transfer_rate(direction, route), way));
            add_row(rates, route.label, direction.label, findings.back());
            findings.push_back(quantity(readings, job, kinds::transfer_latency(direction, route),
                                        transfer_times(readings, job, 1),
                                        fmt::format("Moving one byte {} takes", way)));
            if (Series series = time_by_size(readings, job, route.label); !series.x.empty()) {
                panel.series.push_back(std::move(series));
            }
        }
        append(findings, best_transfers(readings, direction));
        if (!panel.series.empty()) {
            panels.push_back(std::move(panel));
        }
    }
    findings.push_back(duplex_rate(readings, "duplex/in_turn", kinds::duplex_in_turn,
                                   "A pinned read and a write on one queue move"));
    add_row(rates, "pinned, one queue", "both ways", findings.back());
    findings.push_back(duplex_rate(readings, "duplex/together", kinds::duplex_together,
                                   "A pinned read and a write at once, on two queues, move"));
    add_row(rates, "pinned, two queues", "both ways", findings.back());

    // Where it was measured, this is the pageable write that most programs use.
    const auto lead =
        std::ranges::find_if(findings, [](const Finding& finding) { return finding.value.has_value(); });
    if (!panels.empty() && !rates.rows.empty()) {
        lead->key = true;
        lead->figures = {size_figure(std::move(panels)), route_figure(std::move(rates))};
    }
    return findings;
}

}  // namespace tickproof::suites::overheads
