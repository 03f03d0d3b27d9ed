#include "tools/audit/readers/import.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/units.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/perf_stat.hpp"
#include "tools/audit/readers/tables.hpp"

namespace tickproof {
namespace {

constexpr std::uintmax_t largest_import_bytes = 256 * mebibyte;

// A header such as "[ms]" begins in the same way.
bool is_json_array(std::string_view content) {
    return content.starts_with('[') && (content.ends_with(']') || content.size() == 1 ||
                                        std::isalpha(static_cast<unsigned char>(content[1])) == 0);
}

ImportedFile import_array(std::string_view text, const std::string& path) {
    if (std::cmp_greater_equal(std::ranges::count(text, ','), most_imported_rows)) {
        throw FileLine{path, 1}.mistake("the array has more items than the limit of 10 million", "Split it.");
    }
    try {
        return read_number_array(as_strict_json(text), path);
    } catch (const json::Malformed& failure) {
        throw Error("use " + path, failure.what(), "Give a flat array of numbers.");
    }
}

ImportedFile import_text(std::string_view text, const std::string& path, const ColumnRoles& columns) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
        const auto line = static_cast<std::size_t>(std::ranges::count(text.substr(0, zero), '\n')) + 1;
        throw FileLine{path, line}.mistake("it holds a zero byte, as binary and UTF-16 files do",
                                           "Save it as UTF-8 text.");
    }
    if (is_benchmark_json(text)) {
        return read_benchmark_json(text, path);
    }
    if (columns.empty() && is_perf_stat(text)) {
        return read_perf_stat(text, path);
    }
    const std::string_view content = without_blanks(text);
    if (is_json_array(content)) {
        return import_array(text, path);
    }
    if (content.starts_with('{')) {
        throw FileLine{path, 1}.mistake("the JSON object is not from Google Benchmark, nvbench or perf stat",
                                        "For a series, give a flat array of numbers.");
    }
    return read_table(text, path, columns);
}

}  // namespace

ImportedFile import_file(const std::filesystem::path& path, const ColumnRoles& columns) {
    return import_text(read_file(path, largest_import_bytes), path.string(), columns);
}

}  // namespace tickproof
