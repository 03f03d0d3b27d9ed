#include <fmt/chrono.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/export/exports.hpp"
#include "runs/json.hpp"

namespace tickproof {
namespace {

constexpr std::string_view per_second = "/s";

// A rate becomes the time of one of its units. Empty for any other unit, and unless every time is above
// zero, since compare.py takes their logarithms and leaving some out would bias the rest.
std::vector<double> times_ns(const Metric& metric) {
    const bool rate = metric.unit.ends_with(per_second) && metric.rule.higher_is_better;
    if (!rate && (metric.unit != "ns" || metric.rule.higher_is_better)) {
        return {};
    }
    std::vector<double> times = metric.values;
    for (double& time : times) {
        time = rate ? static_cast<double>(second) / time : time;
    }
    const bool usable =
        std::ranges::all_of(times, [](double time) { return std::isfinite(time) && time > 0; });
    return usable ? times : std::vector<double>{};
}

Json::Value benchmark_context(const LabelledJudgement& run) {
    json::FieldWriter context{json::encode(run.labels)};
    context("executable", std::string("tickproof"));
    context("result", run.judgement.result);
    if (const auto host = run.labels.find("host"); host != run.labels.end()) {
        context("host_name", host->second);
    }
    if (run.started) {
        context("date", fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(*run.started)));
    }
    return context.object;
}

void add_repetitions(Json::Value& rows, const Metric& metric, const std::vector<double>& times, int family) {
    const std::string_view unit = metric.unit;
    json::FieldWriter row;
    row("name", metric.rule.id);
    row("run_name", metric.rule.id);
    row("run_type", std::string("iteration"));
    row("family_index", family);
    row("per_family_instance_index", 0);
    row("repetitions", times.size());
    row("threads", 1);
    row("iterations", 1);
    row("time_unit", std::string("ns"));
    row("label", unit.ends_with(per_second) ? fmt::format("{}, as the time for 1 {}", metric.rule.label,
                                                          unit.substr(0, unit.size() - per_second.size()))
                                            : metric.rule.label);
    for (std::size_t index = 0; index < times.size(); ++index) {
        row("repetition_index", index);
        row("real_time", times[index]);
        row("cpu_time", times[index]);  // compare.py needs a number here
        rows.append(row.object);
    }
}

}  // namespace

std::string google_benchmark_text(const LabelledJudgement& run) {
    Json::Value document;
    int families = 0;
    for (const Metric& metric : run.judgement.metrics) {
        if (const std::vector<double> times = times_ns(metric); !times.empty()) {
            add_repetitions(document["benchmarks"], metric, times, families++);
        }
    }
    if (families == 0) {
        throw Error("export for Google Benchmark", "no time or rate was measured process by process",
                    "Name a run of a suite that times work, such as overheads. For a comparison, export the "
                    "run of each side.");
    }
    document["context"] = benchmark_context(run);
    return json::print(document, json::Layout::pretty) + "\n";
}

}  // namespace tickproof
