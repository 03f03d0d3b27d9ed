#include <fmt/format.h>

#include <cmath>
#include <map>

#include "model/units.hpp"
#include "tools/audit/readers/benchmark_json.hpp"

namespace tickproof {
namespace {

using SummaryValues = std::map<std::string, double>;

// By tag. Summaries that hold text, such as a file's name, are left out.
SummaryValues summary_values(const BenchmarkDocument& document, const json::Value& state) {
    SummaryValues values;
    for (const json::Value& summary : document.list(state, "summaries")) {
        for (const json::Value& datum : document.list(summary, "data")) {
            if (document.text(datum, "name") == "value" && document.text(datum, "type") != "string") {
                values[document.text(summary, "tag")] = document.number(datum, "value").value_or(NAN);
            }
        }
    }
    return values;
}

// Single launches where they were measured, since only they come with their noise.
std::optional<ImportedBenchmark> timing_of(const SummaryValues& values, const std::string& name) {
    const auto value = [&](const std::string& tag) {
        return values.contains(tag) ? std::optional(values.at(tag)) : std::nullopt;
    };
    for (const auto& [mode, clock] :
         {std::pair("cold", "gpu"), std::pair("batch", "gpu"), std::pair("cpu_only", "cpu")}) {
        const std::string time = fmt::format("nv/{}/time/{}/", mode, clock);
        const std::optional<double> mean_s = value(time + "mean");
        if (!mean_s) {
            continue;
        }
        ImportedBenchmark benchmark{.name = name,
                                    .time_ns = *mean_s * second,
                                    .samples = as_sample_count(value(fmt::format("nv/{}/sample_size", mode))),
                                    .own_timer = std::string_view(clock) == "gpu"};
        if (const auto noise = value(time + "stdev/relative"); noise && std::isfinite(*noise)) {
            benchmark.noise = noise;
        }
        if (const auto host_s = value(fmt::format("nv/{}/time/cpu/mean", mode));
            host_s && benchmark.own_timer) {
            benchmark.host_ns = *host_s * second;
        }
        return benchmark;
    }
    return std::nullopt;
}

Facts nvbench_facts(const BenchmarkDocument& document) {
    const json::Value& versions = document.member(document.member(document.root(), "meta"), "version");
    const json::Value& format = document.member(versions, "json");
    if (document.number(format, "major").value_or(1) != 1) {
        throw document.mistake(format, "only version 1 of nvbench's JSON is known");
    }
    std::vector<std::string> devices;
    for (const json::Value& device : document.list(document.root(), "devices")) {
        devices.push_back(fmt::format("{}: {}", document.text(device, "id"), document.text(device, "name")));
    }
    return {{"Devices", fmt::format("{}", fmt::join(devices, ", "))},
            {"Library version", document.text(document.member(versions, "nvbench"), "string")}};
}

}  // namespace

ImportedFile read_nvbench(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::nvbench, .facts = nvbench_facts(document)};
    std::map<std::string, int> uses;
    for (const json::Value& benchmark : document.list(document.root(), "benchmarks")) {
        for (const json::Value& state : document.list(benchmark, "states")) {
            if (document.text(benchmark, "name").empty() || !state.IsObject()) {
                throw document.mistake(state, "a state of a benchmark with a \"name\" was expected");
            }
            // A state's name holds its device and its axes' values.
            std::string name = document.text(benchmark, "name") + "/" + document.text(state, "name");
            if (const int use = ++uses[name]; use > 1) {
                name += fmt::format(" ({})", use);
            }
            if (document.flag(state, "is_skipped")) {
                // nvbench also skips a state whose code threw.
                const std::string reason = document.text(state, "skip_reason");
                file.unused.push_back({name, reason, reason.starts_with("Unexpected error")});
            } else if (auto timing = timing_of(summary_values(document, state), name)) {
                file.benchmarks.push_back(std::move(*timing));
            } else {
                file.unused.push_back({name, "It was not skipped, yet it has no mean time.", true});
            }
        }
    }
    return file;
}

}  // namespace tickproof
