#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "overheads.hpp"
#include "suite/visits.hpp"

namespace tickproof::suites::overheads {
namespace {

// A cache that works saves nine tenths of a build.
constexpr double uncached_share = 0.5;

Finding step_cost(const Readings& readings, std::string_view job, const FindingKind& kind,
                  const std::string& series, std::string_view before) {
    const std::vector<double> medians =
        readings.per_process(job, [&](const Reading& reading) { return median(reading.series(series)); });
    return quantity(readings, job, kind, medians, before);
}

Findings build_costs(const Readings& readings, Intervals& plot) {
    Finding cold = step_cost(readings, "build/cold", kinds::cold_build, "build_ns",
                             "Building a small program that no cache holds takes");
    const std::vector<double> fastest = best_visits(
        readings, "build/cached", [](const Reading& visit) { return minimum(visit.series("build_ns")); });
    Finding cached = quantity(readings, "build/cached", kinds::cached_build, fastest,
                              "Building a small program again takes");
    if (cold.interval && cached.interval &&
        cached.interval->front() > uncached_share * cold.interval->back()) {
        cached.verdict = Grade::limited;
        cached.remedy =
            "No build cache seems to help: check that the driver's is on and writable, or keep "
            "programs and their binaries yourself.";
    }
    add_row(plot, "cold build", "create", cold);
    add_row(plot, "cached build", "create", cached);
    return {std::move(cold), std::move(cached)};
}

Findings object_costs(const Readings& readings, Intervals& plot) {
    Findings findings;
    const bool cuda = is_cuda(readings.device());
    const auto objects = cuda ? std::vector{"context", "stream",        "event",         "module",
                                            "buffer",  "pooled_buffer", "pinned_buffer", "registered_buffer"}
                              : std::vector{"context", "queue", "program", "kernel", "buffer"};
    for (const std::string object : objects) {
        const std::string words = boost::replace_all_copy(object, "_", " ");
        const std::string_view job = object == "context" ? "contexts" : "objects";
        const auto add = [&](const FindingKind& kind, const char* step, const char* doing) {
            findings.push_back(
                step_cost(readings, job, kind.named(object, words), fmt::format("{}_{}_ns", object, step),
                          fmt::format("{} {} {} takes", doing, object == "event" ? "an" : "a", words)));
            add_row(plot, words, step, findings.back());
        };
        add(kinds::create, "create", "Creating");
        add(kinds::release, "release", "Releasing");
    }
    findings.push_back(step_cost(readings, "objects", kinds::first_use, "buffer_first_use_ns",
                                 "The first fill of a new buffer, at which a driver may allocate it, takes"));
    add_row(plot, "buffer's first fill", "create", findings.back());
    if (cuda) {
        findings.push_back(
            step_cost(readings, "objects", kinds::lazy_launch, "module_first_launch_ns",
                      "The first launch from a new module, at which the driver may load the kernel, takes"));
        add_row(plot, "module's first launch", "create", findings.back());
    }
    return findings;
}

Figure cost_figure(Intervals plot) {
    const Intervals::Row dearest = std::ranges::max(plot.rows, {}, &Intervals::Row::value);
    return {.name = "overheads-objects",
            .title = fmt::format("The dearest step of setting up is the {}, at {}", dearest.label,
                                 show_time(dearest.value)),
            .caption =
                "Host time of each step, with its 95% interval, on a logarithmic axis. Whatever lies to the "
                "right of your kernel's time belongs outside your loop.",
            .body = std::move(plot)};
}

Findings call_costs(const Readings& readings, const char* job) {
    const std::vector<Reading> trials = readings.of(job);
    if (trials.empty()) {
        return {};
    }
    Findings findings;
    for (const auto& entry : trials.front().trial->series) {
        const bool burst = entry.first.ends_with("_burst_ns");
        const std::string call = entry.first.substr(0, entry.first.rfind(burst ? "_burst_ns" : "_call_ns"));
        const std::vector<double> times_ns = readings.per_process(job, [&](const Reading& reading) {
            return median(reading.series(entry.first)) /
                   static_cast<double>(burst ? reading.job->workload.as<workload::CheapCalls>().calls : 1);
        });
        findings.push_back(
            quantity(readings, job, kinds::call.named(call), times_ns,
                     burst ? "A call of " + call + " takes"
                           : "Asking for the " + boost::replace_all_copy(call, "_", " ") + " takes"));
    }
    return findings;
}

}  // namespace

Findings judge_cheap_calls(const Readings& readings) {
    Findings findings = call_costs(readings, "calls");
    if (findings.empty()) {
        findings.push_back(kinds::any_call.not_measured(readings.why_missing("calls")));
    }
    append(findings, call_costs(readings, "user_events"));
    return findings;
}

Findings judge_graphs(const Readings& readings) {
    if (!is_cuda(readings.device())) {
        return {};
    }
    Findings findings;
    Panel panel{.y = {"Host time", "ns", true}};
    for (const auto& [step, verb] :
         {std::pair("capture", "capture"), std::pair("instantiate", "instantiate"),
          std::pair("first_launch", "first launch"), std::pair("launch", "replay")}) {
        Series series{.name = verb};
        for (const int nodes : graph_sizes) {
            const std::string size = show_count(nodes, "kernel");
            const Finding& finding = findings.emplace_back(step_cost(
                readings, "graphs", kinds::graph_step.named(step, verb).named(std::to_string(nodes), size),
                fmt::format("{}_{}_ns", step, nodes), fmt::format("To {} a graph of {} takes", verb, size)));
            if (finding.value) {
                add_point(series, nodes, {*finding.value, finding.interval});
            }
        }
        panel.series.push_back(std::move(series));
    }
    if (Finding& largest = findings.back(); largest.value) {
        largest.figures = {{.name = "overheads-graphs",
                            .title = fmt::format("A graph replays {} kernels in {}", graph_sizes.back(),
                                                 show_time(*largest.value)),
                            .caption = "Capturing and instantiating are paid once, and a replay each time. A "
                                       "launch includes its wait. Bands are 95% intervals.",
                            .body = SeriesPlot{.x = {"Kernels in the graph", "", true}, .panels = {panel}}}};
    }
    return findings;
}

Findings judge_lifetimes(const Readings& readings) {
    Intervals plot{.x = {"Host time", "ns", true}};
    Findings findings = build_costs(readings, plot);
    append(findings, object_costs(readings, plot));
    if (!plot.rows.empty()) {
        std::ranges::find_if(findings, [](const Finding& finding) {
            return finding.value.has_value();
        })->figures.push_back(cost_figure(std::move(plot)));
    }
    return findings;
}

}  // namespace tickproof::suites::overheads
