#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <utility>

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

json::Value benchmark_context(const LabelledJudgement& run) {
    json::FieldWriter context{json::encode(run.labels)};
    context("executable", "tickproof");
    context("result", run.judgement.result);
    if (const auto host = run.labels.find("host"); host != run.labels.end()) {
        context("host_name", host->second);
    }
    if (run.started) {
        context("date", fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(*run.started)));
    }
    return std::move(context.object);
}

json::Value repetition_row(const Metric& metric, int family, const std::vector<double>& times,
                           std::size_t index) {
    const std::string_view unit = metric.unit;
    json::FieldWriter row;
    row("name", metric.rule.id);
    row("run_name", metric.rule.id);
    row("run_type", "iteration");
    row("family_index", family);
    row("per_family_instance_index", 0);
    row("repetitions", times.size());
    row("threads", 1);
    row("iterations", 1);
    row("time_unit", "ns");
    row("label", unit.ends_with(per_second) ? fmt::format("{}, as the time for 1 {}", metric.rule.label,
                                                          unit.substr(0, unit.size() - per_second.size()))
                                            : metric.rule.label);
    row("repetition_index", index);
    row("real_time", times[index]);
    row("cpu_time", times[index]);  // compare.py needs a number here
    return std::move(row.object);
}

}  // namespace

std::string google_benchmark_text(const LabelledJudgement& run) {
    json::Value rows(rapidjson::kArrayType);
    int families = 0;
    for (const Metric& metric : run.judgement.metrics) {
        const std::vector<double> times = times_ns(metric);
        for (std::size_t index = 0; index < times.size(); ++index) {
            rows.PushBack(repetition_row(metric, families, times, index), json::allocator);
        }
        families += times.empty() ? 0 : 1;
    }
    if (families == 0) {
        throw Error("export for Google Benchmark", "no time or rate was measured process by process",
                    "Name a run of a suite that times work, such as overheads. For a comparison, export the "
                    "run of each side.");
    }
    json::FieldWriter document;
    document.add("context", benchmark_context(run));
    document.add("benchmarks", std::move(rows));
    return json::print(document.object, json::Layout::pretty) + "\n";
}

}  // namespace tickproof
