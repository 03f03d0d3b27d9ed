#include "tools/audit/readers/benchmark_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <iterator>
#include <utility>

#include "model/units.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/import.hpp"

namespace tickproof {
namespace {

constexpr std::string_view benchmarks_key = "\"benchmarks\"";

// The brace that one of the tools' outermost keys follows, or npos.
std::size_t document_start(std::string_view text) {
    constexpr std::array<std::string_view, 5> keys{"\"context\"", "\"machine_info\"", "\"meta\"",
                                                   "\"devices\"", benchmarks_key};
    for (std::size_t at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
        const std::string_view rest =
            text.substr(std::min(text.find_first_not_of(" \t\r\n", at + 1), text.size()));
        // A member's value, such as a test's parameters, may begin in the same way.
        if (std::ranges::any_of(keys, [&](std::string_view key) { return rest.starts_with(key); }) &&
            !without_blanks(text.substr(0, at)).ends_with("\":")) {
            return at;
        }
    }
    return std::string_view::npos;
}

// A script may have put a key of its own in front.
std::size_t likeliest_start(std::string_view text) {
    const auto holds = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
    const std::size_t known = document_start(text);
    const bool likely = holds(benchmarks_key) || (holds("\"results\"") && holds("\"command\""));
    return known != std::string_view::npos || !likely ? known : text.find('{');
}

// Other tools have a list of "benchmarks" or of "results" too, so its first item decides.
ImportedFile read_by_tool(const BenchmarkDocument& document, const std::string& path) {
    const json::Value& root = document.root();
    const auto first_has = [&](const char* list, std::initializer_list<const char*> keys) {
        const std::span items = json::items(json::member(root, list));
        return !items.empty() && items[0].IsObject() &&
               std::ranges::any_of(keys, [&](const char* key) { return items[0].HasMember(key); });
    };
    if (first_has("benchmarks", {"states"})) {
        return read_nvbench(document);
    }
    if (first_has("benchmarks", {"stats"}) && root.HasMember("machine_info")) {
        return read_pytest_benchmark(document);
    }
    if (first_has("benchmarks", {"real_time", "time_unit", "run_type"})) {
        return read_google_benchmark(document);
    }
    if (first_has("results", {"command"}) && first_has("results", {"times", "exit_codes"})) {
        return read_hyperfine(document);
    }
    if (root.HasMember("benchmarks") && document.list(root, "benchmarks").empty()) {
        throw document.mistake(root, "it lists no benchmark");
    }
    throw unknown_format(path, "JSON");
}

}  // namespace

bool is_benchmark_json(std::string_view text) {
    return likeliest_start(text) != std::string_view::npos;
}

ImportedFile read_benchmark_json(std::string_view text, const std::string& path) {
    if (text.size() > benchmark_json_limit_bytes) {
        throw Error("read " + path,
                    "it is larger than the limit of " + show_bytes(benchmark_json_limit_bytes),
                    "Split the benchmarks over several files.");
    }
    const std::size_t start = likeliest_start(text);
    if (start == std::string_view::npos) {
        throw unknown_format(path, "text");
    }
    const std::string strict = as_strict_json(text.substr(start));
    const std::size_t first_line = 1 + std::ranges::count(text.substr(0, start), '\n');
    const BenchmarkDocument document(strict, {path, first_line});
    const json::Value& root = document.root();
    if (is_benchmark_json(document.rest())) {
        throw document.mistake(root, "a second document follows this one, but a file must be one process");
    }
    ImportedFile file = read_by_tool(document, path);
    if (file.benchmarks.empty() && file.unused.empty()) {
        throw document.mistake(root, "none of its benchmarks has a time");
    }
    file.path = path;
    return file;
}

namespace {

constexpr const char* write_it_again =
    "Have the tool write the file again, to its end, and apart from other output.";

// Takes the text up to the next string, and that string with its quotes.
std::pair<std::string_view, std::string_view> take_bare_and_quoted(std::string_view& text) {
    const std::size_t open = std::min(text.find('"'), text.size());
    std::size_t close = open + 1;
    while (close < text.size() && text[close] != '"') {
        close += text[close] == '\\' ? 2 : 1;
    }
    const std::pair parts(text.substr(0, open), text.substr(open, close + 1 - open));
    text.remove_prefix(parts.first.size() + parts.second.size());
    return parts;
}

// The "1,5" of ": 1,5,\n". Only after a key can a comma be told from one between items.
std::string_view bare_member_value(std::string_view bare) {
    if (!bare.starts_with(':')) {
        return {};
    }
    const std::string_view value = bare.substr(1, bare.find_first_of("\n[]{}") - 1);
    return without_blanks(value.substr(0, value.find_last_not_of(", \t\r") + 1));
}

std::optional<DecimalMark> mark_of_members(std::string_view text) {
    std::optional<DecimalMark> mark;
    while (!text.empty()) {
        const std::string_view value = bare_member_value(take_bare_and_quoted(text).first);
        if (value.find(',') != std::string_view::npos && proven_mark(value) == DecimalMark::comma) {
            return DecimalMark::comma;
        }
        if (!mark && proven_mark(value) == DecimalMark::point) {
            mark = DecimalMark::point;
        }
    }
    return mark;
}

bool has_digit_at(std::string_view word, std::size_t at) {
    return at < word.size() && std::isdigit(static_cast<unsigned char>(word[at])) != 0;
}

// Any word but a number that JSON spells otherwise stays as it is.
std::string strict_word(std::string_view word) {
    const std::size_t first = word.starts_with('-') ? 1 : 0;
    const std::size_t point = word.find('.');
    const bool strict = has_digit_at(word, first) && (word[first] != '0' || !has_digit_at(word, first + 1)) &&
                        (point == std::string_view::npos || has_digit_at(word, point + 1));
    const std::optional<double> number = strict ? std::nullopt : parse_number(word, DecimalMark::point);
    if (!number) {
        return std::string(word);
    }
    if (std::isinf(*number)) {
        return *number < 0 ? "-Infinity" : "Infinity";
    }
    return std::isnan(*number) ? "NaN" : fmt::format("{}", *number);
}

void append_bare(std::string& json, std::string_view bare) {
    constexpr std::string_view separators = " \t\r\n,:[]{}";
    while (!bare.empty()) {
        const std::string_view word = bare.substr(0, bare.find_first_of(separators));
        json += word.empty() ? std::string(1, bare.front()) : strict_word(word);
        bare.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
}

// Google Benchmark does not escape every control character. They become spaces, and line ends go in front.
void append_quoted(std::string& json, std::string_view quoted) {
    json.append(std::ranges::count(quoted, '\n'), '\n');
    std::ranges::replace_copy_if(
        quoted, std::back_inserter(json), [](unsigned char byte) { return byte < ' '; }, ' ');
}

}  // namespace

std::string as_strict_json(std::string_view text) {
    const std::optional<DecimalMark> mark = mark_of_members(text);
    const std::string_view plain = mark == DecimalMark::comma ? "0123456789+-eE" : "0123456789+-eE.";
    std::string json;
    json.reserve(text.size());
    while (!text.empty()) {
        auto [bare, quoted] = take_bare_and_quoted(text);
        const std::string_view value = bare_member_value(bare);
        const auto number = mark && value.find_first_not_of(plain) != std::string_view::npos
                                ? parse_number(value, *mark)
                                : std::nullopt;
        if (number && std::isfinite(static_cast<double>(*number))) {
            json += fmt::format(":{}", static_cast<double>(*number));
            bare.remove_prefix(bare.find(value) + value.size());
        }
        append_bare(json, bare);
        append_quoted(json, quoted);
    }
    return json;
}

BenchmarkDocument::BenchmarkDocument(std::string_view text, FileLine start)
    : text_(text), rest_(text), start_(std::move(start)) {
    try {
        root_ = json::take_value(rest_);
    } catch (const json::BadSyntax& failure) {
        throw FileLine{start_.file, start_.line + failure.line - 1}.mistake(
            fmt::format("the JSON is broken or cut short ({})", failure.cause), write_it_again);
    } catch (const json::Malformed& failure) {
        throw start_.mistake(failure.what());
    }
}

Error BenchmarkDocument::mistake(const json::Value& where, const std::string& cause) const {
    const std::size_t line = start_.line + json::line_of(where, root_, text_) - 1;
    return FileLine{start_.file, line}.mistake(cause, write_it_again);
}

const json::Value& BenchmarkDocument::member(const json::Value& object, const char* key) const {
    if (!object.IsObject() && !object.IsNull()) {
        throw mistake(object, fmt::format("an object with \"{}\" was expected", key));
    }
    return json::member(object, key);
}

std::string BenchmarkDocument::text(const json::Value& object, const char* key) const {
    const json::Value& value = member(object, key);
    if (value.IsArray() || value.IsObject()) {
        throw mistake(value, fmt::format("\"{}\" is not text", key));
    }
    return json::as_text(value);
}

std::optional<double> BenchmarkDocument::number(const json::Value& object, const char* key) const {
    return number_called(member(object, key), key);
}

std::optional<double> BenchmarkDocument::number(const json::Value& item) const {
    return number_called(item, json::as_text(item));
}

std::vector<double> BenchmarkDocument::seconds_as_ns(const json::Value& object, const char* key) const {
    std::vector<double> times_ns;
    for (const json::Value& item : list(object, key)) {
        times_ns.push_back(number_called(item, key).value_or(NAN) * second);
    }
    return times_ns;
}

SampleSummary BenchmarkDocument::summary_in_seconds(const json::Value& object) const {
    const auto in_ns = [&](const char* key) {
        const std::optional<double> seconds = number(object, key);
        return seconds ? std::optional(*seconds * second) : std::nullopt;
    };
    return {in_ns("median"), in_ns("mean"), in_ns("stddev")};
}

std::optional<double> BenchmarkDocument::number_called(const json::Value& value,
                                                       std::string_view what) const {
    if (value.IsNull()) {
        return std::nullopt;
    }
    if (value.IsNumber()) {
        return value.GetDouble();
    }
    // No tool groups digits, so "1,234" is refused rather than guessed at.
    if (value.IsString() && json::as_text(value).find(',') == std::string::npos) {
        if (const auto parsed = parse_number(json::as_text(value), DecimalMark::point)) {
            return static_cast<double>(*parsed);
        }
    }
    throw mistake(value, fmt::format("\"{}\" is not a number", what));
}

bool BenchmarkDocument::flag(const json::Value& object, const char* key) const {
    const json::Value& value = member(object, key);
    // A user's counter of the same name is a number, and no flag.
    if (!value.IsNull() && !value.IsBool() && !value.IsNumber()) {
        throw mistake(value, fmt::format("\"{}\" is neither true nor false", key));
    }
    return value.IsTrue();
}

std::span<const json::Value> BenchmarkDocument::list(const json::Value& object, const char* key) const {
    const json::Value& value = member(object, key);
    if (!value.IsNull() && !value.IsArray()) {
        throw mistake(value, fmt::format("\"{}\" is not a list", key));
    }
    return json::items(value);
}

}  // namespace tickproof
