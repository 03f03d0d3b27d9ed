// What one line of `perf stat` says, in each of its three styles.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

// These give nothing for a line that is no count.
std::optional<ImportedCount> perf_text_row(std::string_view line);
std::optional<ImportedCount> perf_separated_row(std::string_view line, std::string_view separator);
std::optional<ImportedCount> perf_json_row(std::string_view line);

// The separator under which the line is a count.
std::optional<std::string> perf_separator(std::string_view line);

// Whether a line that looks like a count lacks perf's fields for a metric, and has a name above each field.
bool is_row_of_own_table(std::string_view line, std::string_view header, std::string_view separator);

// Whether a line has the fields of a count, though it may be damaged.
bool resembles_perf_row(std::string_view line, std::string_view separator);

bool starts_with_perf_time(std::string_view line);
void set_perf_running(ImportedCount& count, std::optional<double> share);

// "( +-  0.51% )" is the error of repeated runs; "(50.03%)" is there only when the counter did not always
// run.
struct PerfBrackets {
    std::optional<double> error_share;
    std::optional<double> running_share;
    bool broken = false;
};
PerfBrackets perf_brackets(std::string_view text);

// What a line of the plain style is, when it has a metric and no count.
enum class MetricLine {
    no,
    further,   // of the count above
    of_group,  // "TopdownL1 (cpu_core)  # 40.0 % tma_retiring", whose events perf does not show
};
MetricLine metric_line_in(std::string_view line);

}  // namespace tickproof
