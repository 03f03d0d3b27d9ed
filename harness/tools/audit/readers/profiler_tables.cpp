// The CSV of nsys, nvprof and rocprof: traces with a row for each launch, and summaries with one for each
// name.

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "model/units.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"
#include "tools/audit/readers/tool_table.hpp"

namespace tickproof {
namespace {

const ColumnKeys operation_name{"kernelname", "name", "operation", "range", "function", "direction"};
const ColumnKeys operation_device{"device", "gpuid", "agentid"};
const ColumnKeys summary_count{"instances", "numcalls", "calls", "count", "operations"};
const ColumnKeys summary_total{"totaltime", "totalduration", "totaldurationns", "time"};
const ColumnKeys rocprof_start{"beginns", "starttimestamp"};
const ColumnKeys rocprof_end{"endns", "endtimestamp"};

bool is_duration_trace(const ToolHeader& header) {
    return header.has({"start"}) && header.has({"duration"}) && header.has({"name"});
}

// Somebody's own table may have such stamps too, in another unit, but none of rocprof's ids.
bool is_rocprof_trace(const ToolHeader& header) {
    return header.has(rocprof_start) && header.has(rocprof_end) && header.has(operation_name) &&
           header.has({"dispatchns", "dispatchid", "correlationid", "queueid", "gpuid", "agentid"});
}

bool is_profile_summary(const ToolHeader& header) {
    return header.has(operation_name) && header.has(summary_count) && header.has(summary_total);
}

std::optional<std::uint64_t> rocprof_stamp(const ToolRow& row, ColumnKeys keys) {
    const std::optional<long double> ns = row.time_ns(keys, 1);
    if (!ns) {
        return std::nullopt;
    }
    if (last_digit_step(row.text(keys), row.mark()) > 1) {
        throw row.mistake(
            fmt::format("the stamp \"{:.60}\" has lost digits, as in a spreadsheet", row.text(keys)));
    }
    if (!(*ns >= 0 && *ns < 0x1p64L - 1)) {
        throw row.mistake(fmt::format("\"{:.60}\" is not a stamp of 64 bits", row.text(keys)));
    }
    return static_cast<std::uint64_t>(std::round(*ns));
}

class ProfileReader {
public:
    explicit ProfileReader(ImportedFile& file) : file_(file) {}

    void take(const ToolRow& row) {
        if (is_rocprof_trace(row.header)) {
            take_stamps(row);
        } else if (!is_duration_trace(row.header)) {
            take_summary(row);
        } else if (const std::optional<long double> duration_ns = row.time_ns({"duration"})) {
            add(row, static_cast<double>(row.time_ns({"start"}).value_or(0)),
                static_cast<double>(*duration_ns));
        } else {
            ++untimed_rows_;  // such as nvprof's page faults
        }
    }

    void finish() {
        file_.kind = FileKind::profile;
        times_.move_into(file_);
        Namesakes namesakes;
        for (const auto& [name, summary] : summaries_) {
            // A file may hold a trace and its summary.
            if (!times_.has(name)) {
                add_summary(file_, {.name = namesakes.number(name), .own_timer = true}, summary);
            }
        }
        file_.machine.gpus = fmt::format("{}", fmt::join(gpus_, ", "));
        if (untimed_rows_ > 0) {
            file_.warnings.push_back({"untimed",
                                      fmt::format("The profile gives no duration in {}, which are left out.",
                                                  show_count(untimed_rows_, "row")),
                                      "Check that those rows are not kernels or copies."});
        }
    }

private:
    void add(const ToolRow& row, double start_ns, double duration_ns) {
        // "NVIDIA H100 (0)" ends in the device's index.
        const std::string& device = row.text(operation_device);
        if (const std::size_t index = device.rfind(" ("); index != std::string::npos) {
            gpus_.insert(device.substr(0, index));
        }
        if (!times_.add(row.name(operation_name), device, start_ns, duration_ns)) {
            throw row.mistake(OperationTimes::too_many);
        }
    }

    void take_stamps(const ToolRow& row) {
        // With counters, version 3 repeats a launch in a row for each.
        if (row.header.has({"countername"}) &&
            !dispatches_.insert(row.text({"processid"}) + "/" + row.text({"dispatchid"})).second) {
            return;
        }
        ImportedEvent event{.name = row.name(operation_name), .line = row.line()};
        const auto start = event.stamps[Stamp::start] = rocprof_stamp(row, rocprof_start);
        const auto end = event.stamps[Stamp::end] = rocprof_stamp(row, rocprof_end);
        // Version 2 writes 0 in the columns that it keeps from version 1 but does not fill.
        if (const auto dispatch = rocprof_stamp(row, {"dispatchns"}); dispatch > 0U) {
            event.stamps[Stamp::queued] = dispatch;
        }
        add(row, static_cast<double>(start.value_or(0)),
            start && end ? static_cast<double>(elapsed(*start, *end)) : NAN);
        file_.events.push_back(std::move(event));
    }

    void take_summary(const ToolRow& row) {
        // rocprof's StdDev, and old nsys's Average, leave out that they are in the total's unit.
        const std::optional<double> unit_ns =
            file_.tool == Tool::rocprof ? 1 : row.header.columns[*row.header.find(summary_total)].unit_ns;
        const auto time = [&](ColumnKeys keys) { return std::optional<double>(row.time_ns(keys, unit_ns)); };
        const SampleSummary summary{.median_ns = time({"med", "median"}),
                                    .mean_ns = time({"avg", "average", "averagens"}),
                                    .deviation_ns = time({"stddev"}),
                                    .count = row.number(summary_count)};
        if (!summary.median_ns && !summary.mean_ns) {
            throw row.mistake("this row has neither a median nor an average");
        }
        summaries_.emplace_back(row.name(operation_name), summary);
    }

    ImportedFile& file_;
    OperationTimes times_;
    std::vector<std::pair<std::string, SampleSummary>> summaries_;
    std::set<std::string> gpus_;
    std::set<std::string> dispatches_;
    std::int64_t untimed_rows_ = 0;
};

void read_profile(const ToolTable& table, ImportedFile& file) {
    ProfileReader reader(file);
    table.each_row(file, [&](const ToolRow& row) { reader.take(row); });
    reader.finish();
}

}  // namespace

TableFormat nsys_table() {
    return {Tool::nsys,
            [](const ToolHeader& header) {
                return (is_duration_trace(header) && header.has({"corrid"})) ||
                       (is_profile_summary(header) && header.has({"time%"}) && header.has({"totaltime"}));
            },
            {"start", "duration", "totaltime", "avg", "average", "med", "stddev"},
            read_profile};
}

TableFormat nvprof_table() {
    return {Tool::nvprof,
            [](const ToolHeader& header) {
                return (is_duration_trace(header) && header.has({"gridx", "correlationid"})) ||
                       (is_profile_summary(header) && header.has({"time%"}) && header.has({"calls"}));
            },
            {"start", "duration", "time", "avg"},
            read_profile};
}

TableFormat rocprof_table() {
    return {Tool::rocprof,
            [](const ToolHeader& header) {
                return is_rocprof_trace(header) ||
                       (is_profile_summary(header) && header.has({"totaldurationns"}));
            },
            {"begin", "beginns", "end", "endns", "starttimestamp", "endtimestamp", "totalduration",
             "totaldurationns", "average", "averagens"},
            read_profile};
}

}  // namespace tickproof
