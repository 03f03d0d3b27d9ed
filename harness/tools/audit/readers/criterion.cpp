// Criterion.rs's raw.csv, in which a sample is the time of many iterations.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "tools/audit/readers/benchmark_samples.hpp"
#include "tools/audit/readers/tool_table.hpp"

namespace tickproof {
namespace {

// Before version 0.3 the column was called sample_time_nanos, and there was none for the unit.
const ColumnKeys criterion_time{"samplemeasuredvalue", "sampletime"};

double criterion_iteration_ns(const ToolRow& row) {
    const std::string& unit = row.text({"unit"});
    if (!unit.empty() && !time_unit_ns(unit)) {
        throw row.mistake(fmt::format("Criterion measured \"{:.60}\", which is not a unit of time", unit));
    }
    const std::optional<long double> sample_ns = row.time_ns(criterion_time, time_unit_ns(unit));
    const double iterations = row.number({"iterationcount"}).value_or(0);
    if (!sample_ns || !(iterations >= 1) || iterations != std::floor(iterations)) {
        throw row.mistake("a sample needs its time, and a whole number of iterations");
    }
    return static_cast<double>(*sample_ns) / iterations;
}

void read_criterion(const ToolTable& table, ImportedFile& file) {
    std::map<std::string, std::vector<double>> samples_ns;
    table.each_row(file, [&](const ToolRow& row) {
        std::vector parts{row.name({"group"}), row.text({"function"}), row.text({"value"})};
        std::erase(parts, "");
        samples_ns[fmt::format("{}", fmt::join(parts, "/"))].push_back(criterion_iteration_ns(row));
    });
    for (auto& [name, values] : samples_ns) {
        add_samples(file, {.name = name}, std::move(values));
    }
}

}  // namespace

TableFormat criterion_table() {
    return {Tool::criterion,
            [](const ToolHeader& header) {
                return header.has({"group"}) && header.has(criterion_time) && header.has({"iterationcount"});
            },
            {"samplemeasuredvalue", "sampletime", "iterationcount"},
            read_criterion};
}

}  // namespace tickproof
