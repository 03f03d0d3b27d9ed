#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "model/units.hpp"
#include "stats/summary.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_json.hpp"

namespace tickproof {
namespace {

// All the rows of one benchmark.
struct BenchmarkRows {
    std::string name;
    std::vector<double> repetitions_ns;
    std::map<std::string, double> aggregates_ns;
    std::size_t declared_repetitions = 0;
};

struct RowName {
    std::string benchmark;
    std::string aggregate;  // empty for a repetition
};

RowName name_row(const BenchmarkDocument& document, const json::Value& row,
                 const std::set<std::string>& names) {
    const std::string name = document.text(row, "name");
    if (name.empty()) {
        throw document.mistake(row, "this row has no \"name\"");
    }
    const std::string type = document.text(row, "run_type");
    const std::size_t cut = name.rfind('_');
    RowName split{name.substr(0, cut), name.substr(cut + 1)};
    if (type == "aggregate") {
        return row.HasMember("run_name") && row.HasMember("aggregate_name")
                   ? RowName{document.text(row, "run_name"), document.text(row, "aggregate_name")}
                   : split;
    }
    if (!type.empty() && type != "iteration") {
        throw document.mistake(row, "\"run_type\" is neither \"iteration\" nor \"aggregate\"");
    }
    // Old files mark an aggregate only by its suffix. A benchmark that is itself called "rolling_mean" has no
    // "rolling_stddev" beside it.
    constexpr std::array<std::string_view, 4> suffixes{"mean", "median", "stddev", "cv"};
    const bool aggregate =
        type.empty() && cut != std::string::npos && std::ranges::count(suffixes, split.aggregate) > 0 &&
        (names.contains(split.benchmark) ||
         (names.contains(split.benchmark + "_mean") && names.contains(split.benchmark + "_stddev")));
    return aggregate ? split : RowName{name, ""};
}

double real_time_ns(const BenchmarkDocument& document, const json::Value& row) {
    // A user's counter of this name repeats the key, but after the tool's own.
    const std::optional<double> time = document.number(row, "real_time");
    if (!time) {
        throw document.mistake(row, "this row has no \"real_time\"");
    }
    const std::optional<double> unit_ns = time_unit_ns(document.text(row, "time_unit"));
    if (!unit_ns) {
        throw document.mistake(row, "this row's \"time_unit\" is not ns, us, ms or s");
    }
    return *time * *unit_ns;
}

std::optional<UnusedRow> unused_row(const BenchmarkDocument& document, const json::Value& row,
                                    const std::string& name) {
    if (document.flag(row, "error_occurred")) {
        return UnusedRow{name, document.text(row, "error_message"), true};
    }
    if (document.flag(row, "skipped")) {
        return UnusedRow{name, document.text(row, "skip_message"), false};
    }
    return std::nullopt;
}

void add_benchmark(ImportedFile& file, BenchmarkRows rows) {
    ImportedBenchmark benchmark{.name = rows.name,
                                .own_timer = rows.name.find("/manual_time") != std::string::npos};
    const auto aggregate = [&](const char* name) {
        return rows.aggregates_ns.contains(name) ? rows.aggregates_ns.at(name) : NAN;
    };
    double noise = NAN;
    if (!rows.repetitions_ns.empty()) {
        // As in the series judge, a repetition that is no number leaves the others usable.
        std::vector<double> times = rows.repetitions_ns;
        std::erase_if(times, [](double ns) { return !std::isfinite(ns); });
        benchmark.time_ns = NAN;
        benchmark.samples = times.size();
        if (!times.empty()) {
            const double least_ns = std::ranges::min(times);
            benchmark.time_ns = least_ns < 0 ? least_ns : median(times);
            noise = standard_deviation(times) / mean(times);
            benchmark.mean_ns = times.size() > 1 ? std::optional(mean(times)) : std::nullopt;
        }
        file.series.push_back({rows.name, "ns", std::move(rows.repetitions_ns)});
    } else if (rows.aggregates_ns.contains("median") || rows.aggregates_ns.contains("mean")) {
        benchmark.time_ns = aggregate(rows.aggregates_ns.contains("median") ? "median" : "mean");
        benchmark.samples = rows.declared_repetitions;
        noise = aggregate("stddev") / aggregate("mean");
        benchmark.mean_ns = aggregate("mean") > 0 ? std::optional(aggregate("mean")) : std::nullopt;
    } else {
        return;
    }
    if (std::isfinite(noise)) {
        benchmark.noise = noise;
    }
    file.benchmarks.push_back(std::move(benchmark));
}

void read_context(ImportedFile& file, const BenchmarkDocument& document) {
    const json::Value& context = document.member(document.root(), "context");
    if (document.number(context, "json_schema_version").value_or(1) != 1) {
        throw document.mistake(context["json_schema_version"],
                               "only version 1 of Google Benchmark's JSON is known");
    }
    const std::string build = document.text(context, "library_build_type");
    file.facts = {{"Date", document.text(context, "date")},
                  {"Host", document.text(context, "host_name")},
                  {"CPUs", document.text(context, "num_cpus")},
                  {"Program", document.text(context, "executable")},
                  {"Library version", document.text(context, "library_version")},
                  {"Library build", build}};
    if (document.flag(context, "cpu_scaling_enabled")) {
        file.warnings.push_back(
            {"cpu-scaling", "The CPU's frequency was free to change, which adds noise.",
             "An administrator can fix it: `cpupower frequency-set --governor performance`."});
    }
    if (build == "debug") {
        file.warnings.push_back(
            {"debug-build",
             "Google Benchmark's library was a debug build, which can lengthen very short timings.",
             "Link a release build of it. The file does not say how your own code was built."});
    }
    // From here on, a benchmark's thread is likely to share a core.
    constexpr double busy_load_per_cpu = 0.5;
    const std::span loads = document.list(context, "load_avg");
    const double load = !loads.empty() && loads[0].IsNumber() ? loads[0].GetDouble() : 0;
    const double cpus = document.number(context, "num_cpus").value_or(0);
    // One of the load may be the program's own previous run.
    if (cpus >= 1 && load - 1 > busy_load_per_cpu * cpus) {
        file.warnings.push_back({"load",
                                 fmt::format("The machine was busy: its load was {} on {} CPUs.",
                                             show_number(load), show_number(cpus)),
                                 "Run it again on an idle machine."});
    }
}

}  // namespace

ImportedFile read_google_benchmark(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::google_benchmark};
    read_context(file, document);
    const std::span rows = document.list(document.root(), "benchmarks");
    std::set<std::string> names;
    for (const json::Value& row : rows) {
        names.insert(document.text(row, "name"));
    }
    std::vector<BenchmarkRows> benchmarks;
    // Two benchmarks may be registered under one name, and only their indices tell them apart.
    std::map<std::string, std::map<std::string, std::size_t>> positions;
    for (const json::Value& row : rows) {
        const auto [name, aggregate] = name_row(document, row, names);
        if (row.HasMember("big_o") || row.HasMember("rms")) {
            continue;
        }
        auto& namesakes = positions[name];
        const auto [position, first] = namesakes.try_emplace(
            document.text(row, "family_index") + "/" + document.text(row, "per_family_instance_index"),
            benchmarks.size());
        if (first) {
            benchmarks.push_back(
                {.name = namesakes.size() == 1 ? name : fmt::format("{} ({})", name, namesakes.size())});
        }
        BenchmarkRows& benchmark = benchmarks[position->second];
        if (std::optional<UnusedRow> unused = unused_row(document, row, benchmark.name)) {
            file.unused.push_back(std::move(*unused));
        } else if (aggregate.empty()) {
            benchmark.repetitions_ns.push_back(real_time_ns(document, row));
        } else if (aggregate == "mean" || aggregate == "median" || aggregate == "stddev") {
            benchmark.aggregates_ns[aggregate] = real_time_ns(document, row);
            benchmark.declared_repetitions = as_sample_count(document.number(row, "repetitions"));
        }
    }
    for (BenchmarkRows& benchmark : benchmarks) {
        add_benchmark(file, std::move(benchmark));
    }
    return file;
}

}  // namespace tickproof
