#include "tools/audit/readers/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/units.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/perf_stat.hpp"
#include "tools/audit/readers/pytorch_trace.hpp"
#include "tools/audit/readers/tables.hpp"
#include "tools/audit/readers/tool_table.hpp"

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

void refuse_binary(std::string_view text, const std::string& path) {
    const std::size_t zero = text.find('\0');
    if (zero == std::string_view::npos) {
        return;
    }
    // UTF-16 has a byte-order mark, or a zero beside its first letter.
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || zero < 2) {
        throw FileLine{path, 1}.mistake("it holds a zero byte, as UTF-16 does", "Save it as UTF-8 text.");
    }
    throw unknown_format(path, fmt::format("binary data, with a zero byte on line {}",
                                           1 + std::ranges::count(text.substr(0, zero), '\n')));
}

bool is_markup(std::string_view content) {
    return content.starts_with('<') && content.ends_with('>') && content.find("</") != std::string_view::npos;
}

ImportedFile import_other_text(std::string_view text, const std::string& path, const ColumnRoles& columns) {
    if (columns.empty() && is_perf_stat(text)) {
        return read_perf_stat(text, path);
    }
    const std::string_view content = without_blanks(text);
    if (is_json_array(content)) {
        return import_array(text, path);
    }
    if (content.starts_with('{') || is_markup(content)) {
        throw unknown_format(path, content.starts_with('{') ? "JSON" : "XML or HTML");
    }
    return read_table(text, path, columns);
}

// For a file that it does not know, it leaves the whole content in `text`.
std::optional<ImportedFile> read_known_tool(const std::filesystem::path& path, bool tables_too,
                                            std::string& text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    UnpackedFile input(path);
    text = input.next_part(largest_trace_bytes);
    text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    if (is_chrome_trace(text)) {
        return read_pytorch_trace(std::exchange(text, {}), input);
    }
    for (std::string part; !(part = input.next_part(largest_import_bytes)).empty();) {
        text += part;
    }
    refuse_binary(text, path);
    if (is_benchmark_json(text)) {
        return read_benchmark_json(text, path);
    }
    return tables_too ? read_tool_table(text, path) : std::nullopt;
}

}  // namespace

Error unknown_format(const std::string& path, const std::string& shape) {
    constexpr std::array tools = spellings(Tool{});
    return {"use " + path, "it is " + shape + ", and its format is unknown",
            fmt::format(
                "The known formats are a table or JSON array of timings, and the output of {} and perf stat.",
                fmt::join(tools.begin() + 1, tools.end(), ", "))};
}

std::optional<ImportedFile> import_tool_file(const std::filesystem::path& path) {
    std::string text;
    return read_known_tool(path, true, text);
}

ImportedFile import_file(const std::filesystem::path& path, const ColumnRoles& columns) {
    std::string text;
    std::optional<ImportedFile> known = read_known_tool(path, columns.empty(), text);
    ImportedFile file = known ? std::move(*known) : import_other_text(text, path, columns);
    file.facts.insert(file.facts.begin(), {{"Tool", std::string(name_of(file.tool))},
                                           {"Host", file.machine.hostname},
                                           {"CPUs", file.machine.cpu},
                                           {"Devices", file.machine.gpus}});
    std::erase_if(file.facts, [](const auto& fact) { return fact.second.empty(); });
    return file;
}

}  // namespace tickproof
