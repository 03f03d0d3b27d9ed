#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <set>
#include <span>

#include "model/units.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"
#include "tools/audit/readers/tool_table.hpp"

namespace tickproof {
namespace {

// All the rows of one benchmark.
struct BenchmarkRows {
    std::string name;
    std::vector<double> repetitions_ns;
    std::map<std::string, double> aggregates_ns;
    std::optional<double> declared_repetitions;
};

struct RowName {
    std::string benchmark;
    std::string aggregate;  // empty for a repetition
};

RowName split_at_suffix(const std::string& name) {
    const std::size_t cut = name.rfind('_');
    return {name.substr(0, cut), name.substr(cut + 1)};
}

// Old JSON and the CSV mark an aggregate only by its suffix. A benchmark that is itself called "rolling_mean"
// has no "rolling_stddev" beside it.
RowName name_by_suffix(const std::string& name, const std::set<std::string>& names) {
    constexpr std::array<std::string_view, 4> suffixes{"mean", "median", "stddev", "cv"};
    const RowName split = split_at_suffix(name);
    const bool aggregate = split.benchmark != name && std::ranges::count(suffixes, split.aggregate) > 0 &&
                           (names.contains(split.benchmark) || (names.contains(split.benchmark + "_mean") &&
                                                                names.contains(split.benchmark + "_stddev")));
    return aggregate ? split : RowName{name, ""};
}

RowName name_row(const BenchmarkDocument& document, const json::Value& row,
                 const std::set<std::string>& names) {
    const std::string name = document.text(row, "name");
    if (name.empty()) {
        throw document.mistake(row, "this row has no \"name\"");
    }
    const std::string type = document.text(row, "run_type");
    if (type == "aggregate") {
        return row.HasMember("run_name") && row.HasMember("aggregate_name")
                   ? RowName{document.text(row, "run_name"), document.text(row, "aggregate_name")}
                   : split_at_suffix(name);
    }
    if (!type.empty() && type != "iteration") {
        throw document.mistake(row, "\"run_type\" is neither \"iteration\" nor \"aggregate\"");
    }
    return type.empty() ? name_by_suffix(name, names) : RowName{name, ""};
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

// "copy/threads:8" has eight.
double threads_in(const std::string& name) {
    constexpr std::string_view marker = "/threads:";
    const std::size_t at = name.rfind(marker);
    return at == std::string::npos ? 1
                                   : std::max(1.0, std::strtod(name.c_str() + at + marker.size(), nullptr));
}

void add_benchmark(ImportedFile& file, BenchmarkRows rows) {
    ImportedBenchmark benchmark{.name = rows.name,
                                .own_timer = rows.name.find("/manual_time") != std::string::npos,
                                .threads = threads_in(rows.name)};
    const auto aggregate = [&](const char* name) {
        return rows.aggregates_ns.contains(name) ? std::optional(rows.aggregates_ns.at(name)) : std::nullopt;
    };
    if (rows.repetitions_ns.empty()) {
        add_summary(file, std::move(benchmark),
                    {aggregate("median"), aggregate("mean"), aggregate("stddev"), rows.declared_repetitions});
    } else {
        add_samples(file, std::move(benchmark), std::move(rows.repetitions_ns));
    }
}

// What the tool says of the machine and of itself.
struct BenchmarkContext {
    double cpus = 0;
    double load = 0;
    bool cpu_scaling = false;
    bool debug_build = false;
};

void take_context(ImportedFile& file, const BenchmarkContext& context) {
    file.machine.cpu = context.cpus >= 1 ? fmt::format("{} CPUs", context.cpus) : "";
    if (context.cpu_scaling) {
        file.warnings.push_back(
            {"cpu-scaling", "The CPU's frequency was free to change, which adds noise.",
             "An administrator can fix it: `cpupower frequency-set --governor performance`."});
    }
    if (context.debug_build) {
        file.warnings.push_back(
            {"debug-build",
             "Google Benchmark's library was a debug build, which can lengthen very short timings.",
             "Link a release build of it. The file does not say how your own code was built."});
    }
    // From here on, a benchmark's thread is likely to share a core.
    constexpr double busy_load_per_cpu = 0.5;
    // One of the load may be the program's own previous run.
    if (context.cpus >= 1 && context.load - 1 > busy_load_per_cpu * context.cpus) {
        file.warnings.push_back({"load",
                                 fmt::format("The machine was busy: its load was {} on {} CPUs.",
                                             show_number(context.load), show_number(context.cpus)),
                                 "Run it again on an idle machine."});
    }
}

void read_context(ImportedFile& file, const BenchmarkDocument& document) {
    const json::Value& context = document.member(document.root(), "context");
    if (document.number(context, "json_schema_version").value_or(1) != 1) {
        throw document.mistake(context["json_schema_version"],
                               "only version 1 of Google Benchmark's JSON is known");
    }
    const std::string build = document.text(context, "library_build_type");
    file.facts = {{"Date", document.text(context, "date")},
                  {"Program", document.text(context, "executable")},
                  {"Library version", document.text(context, "library_version")},
                  {"Library build", build}};
    std::vector<std::string> caches;
    for (const json::Value& cache : document.list(context, "caches")) {
        caches.push_back(fmt::format("L{} {} {:.0f} KiB", document.text(cache, "level"),
                                     document.text(cache, "type"),
                                     document.number(cache, "size").value_or(0) / kibibyte));
    }
    file.machine = {.hostname = document.text(context, "host_name"),
                    .caches = fmt::format("{}", fmt::join(caches, ", ")),
                    .cpu_mhz = document.number(context, "mhz_per_cpu").value_or(0)};
    const std::span loads = document.list(context, "load_avg");
    take_context(file, {.cpus = document.number(context, "num_cpus").value_or(0),
                        .load = !loads.empty() && loads[0].IsNumber() ? loads[0].GetDouble() : 0,
                        .cpu_scaling = document.flag(context, "cpu_scaling_enabled"),
                        .debug_build = build == "debug"});
}

// With --benchmark_out, the CSV has the context above it, in the console's words.
void read_preamble(ImportedFile& file, std::string_view text) {
    BenchmarkContext context{
        .cpu_scaling = text.find("CPU scaling is enabled") != std::string_view::npos,
        .debug_build = text.find("Library was built as DEBUG") != std::string_view::npos};
    std::vector<std::string> caches;
    while (!text.empty()) {
        const std::string line(without_blanks(take_line(text)));
        std::sscanf(line.c_str(), "Run on (%lf X %lf MHz", &context.cpus, &file.machine.cpu_mhz);
        std::sscanf(line.c_str(), "Load Average: %lf", &context.load);
        if (const std::size_t end = line.find(" KiB (x"); line.starts_with('L') && end != std::string::npos) {
            caches.push_back(line.substr(0, end) + " KiB");
        }
    }
    file.machine.caches = fmt::format("{}", fmt::join(caches, ", "));
    take_context(file, context);
}

struct CsvBenchmarkRow {
    std::string name;
    double iterations = 0;  // of an aggregate: the number of repetitions
    double time_ns = 0;
};

// Empty for a row that is no timing.
std::optional<CsvBenchmarkRow> timed_row(ImportedFile& file, const ToolRow& row) {
    const std::string& name = row.name({"name"});
    const std::string error = lower_case(row.text({"erroroccurred"}));
    const bool failed = error == "true" || error == "yes" || error == "1";
    // A skipped benchmark has "false" there, and no time.
    if (failed || (!error.empty() && row.text({"realtime"}).empty())) {
        file.unused.push_back({name, row.text({"errormessage"}), failed});
        return std::nullopt;
    }
    const std::optional<double> unit_ns = time_unit_ns(row.text({"timeunit"}));
    if (!unit_ns && (name.ends_with("_BigO") || name.ends_with("_RMS") || name.ends_with("_cv"))) {
        return std::nullopt;
    }
    const std::optional<long double> time_ns = row.time_ns({"realtime"}, unit_ns);
    if (!time_ns) {
        throw row.mistake("this row has no real_time");
    }
    return CsvBenchmarkRow{name, row.number({"iterations"}).value_or(0), static_cast<double>(*time_ns)};
}

std::vector<BenchmarkRows> group_rows(const std::vector<CsvBenchmarkRow>& rows) {
    std::set<std::string> names;
    std::ranges::transform(rows, std::inserter(names, names.end()), &CsvBenchmarkRow::name);
    std::vector<BenchmarkRows> benchmarks;
    std::map<std::string, std::size_t> latest;
    Namesakes namesakes;
    for (const CsvBenchmarkRow& row : rows) {
        // A statistic of the user's own, such as "copy_max", follows the tool's and counts the same
        // repetitions.
        if (const auto owner = latest.find(split_at_suffix(row.name).benchmark);
            owner != latest.end() && benchmarks[owner->second].aggregates_ns.contains("stddev") &&
            benchmarks[owner->second].declared_repetitions == row.iterations && owner->first != row.name) {
            benchmarks[owner->second].aggregates_ns.emplace(split_at_suffix(row.name).aggregate, row.time_ns);
            continue;
        }
        const auto [name, aggregate] = name_by_suffix(row.name, names);
        // A repetition after its own aggregates belongs to another benchmark of that name.
        if (!latest.contains(name) || (aggregate.empty() && !benchmarks[latest[name]].aggregates_ns.empty() &&
                                       !benchmarks[latest[name]].repetitions_ns.empty())) {
            latest[name] = benchmarks.size();
            benchmarks.push_back({.name = namesakes.number(name)});
        }
        BenchmarkRows& benchmark = benchmarks[latest[name]];
        if (aggregate.empty()) {
            benchmark.repetitions_ns.push_back(row.time_ns);
        } else {
            benchmark.aggregates_ns[aggregate] = row.time_ns;
            benchmark.declared_repetitions = row.iterations;
        }
    }
    return benchmarks;
}

void read_google_benchmark_table(const ToolTable& table, ImportedFile& file) {
    read_preamble(file, table.preamble());
    std::vector<CsvBenchmarkRow> rows;
    table.each_row(file, [&](const ToolRow& row) {
        if (std::optional<CsvBenchmarkRow> timed = timed_row(file, row)) {
            rows.push_back(std::move(*timed));
        }
    });
    for (BenchmarkRows& benchmark : group_rows(rows)) {
        add_benchmark(file, std::move(benchmark));
    }
}

}  // namespace

ImportedFile read_google_benchmark(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::benchmarks, .tool = Tool::google_benchmark};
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
            benchmark.declared_repetitions = document.number(row, "repetitions");
        }
    }
    for (BenchmarkRows& benchmark : benchmarks) {
        add_benchmark(file, std::move(benchmark));
    }
    return file;
}

TableFormat google_benchmark_table() {
    return {Tool::google_benchmark,
            [](const ToolHeader& header) {
                return header.has({"name"}) && header.has({"iterations"}) && header.has({"realtime"}) &&
                       header.has({"timeunit"});
            },
            {"iterations", "realtime", "cputime"},
            read_google_benchmark_table};
}

}  // namespace tickproof
