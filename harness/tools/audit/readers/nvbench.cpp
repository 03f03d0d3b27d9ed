#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/units.hpp"
#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"
#include "tools/audit/readers/tool_table.hpp"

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
                                    .own_timer = std::string_view(clock) == "gpu",
                                    .averaged = true};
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

void add_state(ImportedFile& file, const std::string& name, const SummaryValues& values) {
    if (std::optional<ImportedBenchmark> timing = timing_of(values, name)) {
        file.benchmarks.push_back(std::move(*timing));
    } else {
        file.unused.push_back({name, "It was not skipped, yet it has no mean time.", true});
    }
}

void read_nvbench_context(ImportedFile& file, const BenchmarkDocument& document) {
    const json::Value& versions = document.member(document.member(document.root(), "meta"), "version");
    const json::Value& format = document.member(versions, "json");
    if (document.number(format, "major").value_or(1) != 1) {
        throw document.mistake(format, "only version 1 of nvbench's JSON is known");
    }
    std::vector<std::string> devices;
    for (const json::Value& device : document.list(document.root(), "devices")) {
        devices.push_back(fmt::format("{}: {}", document.text(device, "id"), document.text(device, "name")));
    }
    file.machine.gpus = fmt::format("{}", fmt::join(devices, ", "));
    file.facts = {{"Library version", document.text(document.member(versions, "nvbench"), "string")}};
}

// The CSV gives each column's title and not its tag. A title comes again for another kind of launch.
SummaryValues summary_values(const ToolRow& row) {
    const std::vector<ToolColumn>& columns = row.header.columns;
    const bool on_gpu = std::ranges::any_of(ColumnKeys{"gputime", "batchgpu"},
                                            [&](std::string_view key) { return !row.text({key}).empty(); });
    const std::map<std::string, std::pair<std::string, std::string>> times{
        {"gputime", {"cold", "gpu"}},
        {"batchgpu", {"batch", "gpu"}},
        {"cputime", {on_gpu ? "cold" : "cpu_only", "cpu"}}};
    SummaryValues values;
    std::optional<double> samples;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto time = times.find(columns[index].key);
        if (columns[index].key == "samples" && row.number(index)) {
            samples = row.number(index);
        }
        if (time == times.end() || !row.time_ns(index)) {
            continue;
        }
        const auto& [mode, clock] = time->second;
        const std::string tag = fmt::format("nv/{}/time/{}/", mode, clock);
        values[tag + "mean"] = static_cast<double>(*row.time_ns(index)) / second;
        values[fmt::format("nv/{}/sample_size", mode)] = samples.value_or(0);
        if (index + 1 < columns.size() && columns[index + 1].key == "noise") {
            values[tag + "stdev/relative"] = row.number(index + 1).value_or(NAN);
        }
    }
    return values;
}

// Each benchmark adds its columns at the end, so an axis may stand behind another benchmark's results.
bool is_axis(const ToolColumn& column) {
    static const std::set<std::string_view> others{"benchmark", "device", "devicename", "skipped",
                                                   "samples",   "noise",  "bwutil",     "bwpeak"};
    return !others.contains(column.key) && !column.title.empty() &&
           (!column.title.ends_with(')') || column.key.ends_with("pow2"));
}

// As the JSON names it.
std::string state_name(const ToolRow& row) {
    std::vector<std::string> parts;
    if (!row.text({"device"}).empty()) {
        parts.push_back("Device=" + row.text({"device"}));
    }
    std::set<std::string> axes;  // a power of two comes first as 2^16, and then as 65536
    for (std::size_t index = 0; index < row.header.columns.size(); ++index) {
        const ToolColumn& column = row.header.columns[index];
        const std::string axis = column.title.substr(0, column.title.rfind(" ("));
        if (is_axis(column) && !row.text(index).empty() && axes.insert(axis).second) {
            parts.push_back(axis + "=" + row.text(index));
        }
    }
    return fmt::format("{}/{}", row.name({"benchmark"}), fmt::join(parts, " "));
}

// Only its place says whose a "Noise" or a "Samples" is.
void require_nvbenchs_columns(const ToolRow& row) {
    const std::optional<std::size_t> time = row.header.find({"cputime", "gputime", "batchgpu"});
    if (time ? time < row.header.find({"skipped"}) : row.header.has({"samples"})) {
        throw row.mistake("the columns of times are not named and ordered as nvbench writes them");
    }
}

void read_nvbench_table(const ToolTable& table, ImportedFile& file) {
    Namesakes namesakes;
    std::set<std::string> devices;
    table.each_row(file, [&](const ToolRow& row) {
        require_nvbenchs_columns(row);
        const std::string name = namesakes.number(state_name(row));
        if (!row.text({"device"}).empty()) {
            devices.insert(row.text({"device"}) + ": " + row.text({"devicename"}));
        }
        const std::string skipped = lower_case(row.text({"skipped"}));
        if (skipped == "yes" || skipped == "true") {
            file.unused.push_back({name, "The CSV gives no reason."});
        } else {
            add_state(file, name, summary_values(row));
        }
    });
    file.machine.gpus = fmt::format("{}", fmt::join(devices, ", "));
}

}  // namespace

ImportedFile read_nvbench(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::benchmarks, .tool = Tool::nvbench};
    read_nvbench_context(file, document);
    Namesakes namesakes;
    for (const json::Value& benchmark : document.list(document.root(), "benchmarks")) {
        for (const json::Value& state : document.list(benchmark, "states")) {
            if (document.text(benchmark, "name").empty() || !state.IsObject()) {
                throw document.mistake(state, "a state of a benchmark with a \"name\" was expected");
            }
            // A state's name holds its device and its axes' values.
            const std::string name =
                namesakes.number(document.text(benchmark, "name") + "/" + document.text(state, "name"));
            if (document.flag(state, "is_skipped")) {
                // nvbench also skips a state whose code threw.
                const std::string reason = document.text(state, "skip_reason");
                file.unused.push_back({name, reason, reason.starts_with("Unexpected error")});
            } else {
                add_state(file, name, summary_values(document, state));
            }
        }
    }
    return file;
}

TableFormat nvbench_table() {
    return {Tool::nvbench,
            [](const ToolHeader& header) {
                return header.has({"benchmark"}) && header.has({"devicename", "gputime", "batchgpu"}) &&
                       header.has({"skipped"});
            },
            {"cputime", "gputime", "batchgpu", "noise"},
            read_nvbench_table};
}

}  // namespace tickproof
