#include "tools/audit/readers/benchmark_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <memory>

#include "model/units.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"

namespace tickproof {
namespace {

constexpr std::string_view benchmarks_key = "\"benchmarks\"";

// The brace that one of the tools' outermost keys follows, or npos.
std::size_t document_start(std::string_view text) {
    constexpr std::array<std::string_view, 4> keys{"\"context\"", "\"meta\"", "\"devices\"", benchmarks_key};
    for (std::size_t at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
        const std::string_view rest =
            text.substr(std::min(text.find_first_not_of(" \t\r\n", at + 1), text.size()));
        if (std::ranges::any_of(keys, [&](std::string_view key) { return rest.starts_with(key); })) {
            return at;
        }
    }
    return std::string_view::npos;
}

// A script may have put a key of its own in front.
std::size_t likeliest_start(std::string_view text) {
    const std::size_t known = document_start(text);
    return known != std::string_view::npos || text.find(benchmarks_key) == std::string_view::npos
               ? known
               : text.find('{');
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
        throw Error("read " + path, "it is not the JSON of Google Benchmark or nvbench");
    }
    const std::string json = std::string(text.substr(0, start)) + with_json_numbers(text.substr(start));
    const BenchmarkDocument document(json, start, path);
    const Json::Value& root = document.root();
    if (is_benchmark_json(std::string_view(json).substr(start + document.text_of(root).size()))) {
        throw document.mistake(root, "a second document follows this one, but a file must be one process");
    }
    const Json::Value& rows = document.list(root, "benchmarks");
    if (rows.empty()) {
        throw document.mistake(root, "it lists no benchmark");
    }
    ImportedFile file = document.member(rows[0], "states").isNull() && !root.isMember("devices")
                            ? read_google_benchmark(document)
                            : read_nvbench(document);
    if (file.benchmarks.empty() && file.unused.empty()) {
        throw document.mistake(rows, "none of its benchmarks has a time");
    }
    file.path = path;
    std::erase_if(file.facts, [](const auto& fact) { return fact.second.empty(); });
    return file;
}

namespace {

constexpr const char* write_it_again =
    "Have the program write the file again, to its end: --benchmark_out=FILE, or nvbench's --json FILE.";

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

void append_with_special_floats(std::string& json, std::string_view bare) {
    const auto in_word = [](unsigned char byte) { return std::isalpha(byte) != 0 || byte == '-'; };
    while (!bare.empty()) {
        const auto letters = static_cast<std::size_t>(std::ranges::find_if_not(bare, in_word) - bare.begin());
        const std::string_view piece = bare.substr(0, std::max<std::size_t>(letters, 1));
        const std::string word = letters == 0 ? "" : lower_case(piece);
        if (word == "nan" || word == "-nan") {
            json += "NaN";
        } else if (word == "inf" || word == "-inf") {
            json += word == "inf" ? "Infinity" : "-Infinity";
        } else {
            json += piece;
        }
        bare.remove_prefix(piece.size());
    }
}

}  // namespace

std::string with_json_numbers(std::string_view text) {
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
        append_with_special_floats(json, bare);
        json += quoted;
    }
    return json;
}

BenchmarkDocument::BenchmarkDocument(std::string_view text, std::size_t start, std::string path)
    : text_(text), start_(start), path_(std::move(path)) {
    // nvbench's files nest nine deep.
    constexpr int nesting_limit = 64;
    Json::CharReaderBuilder settings;
    settings["collectComments"] = false;
    settings["allowSpecialFloats"] = true;
    settings["stackLimit"] = nesting_limit;
    const std::unique_ptr<Json::CharReader> reader(settings.newCharReader());
    const std::size_t first_line = 1 + std::ranges::count(text.substr(0, start), '\n');
    std::string problem;
    try {
        if (reader->parse(text.data() + start, text.data() + text.size(), &root_, &problem)) {
            return;
        }
    } catch (const Json::RuntimeError&) {
        throw FileLine{path_, first_line}.mistake(fmt::format("it nests more than {} deep", nesting_limit));
    }
    // The first problem is "* Line 1, Column 2\n  Syntax error\n"; the rest follow from it.
    const std::size_t line = std::stoul(problem.substr(std::string_view("* Line ").size()));
    const std::string_view rest = without_blanks(std::string_view(problem).substr(problem.find('\n') + 1));
    throw FileLine{path_, first_line + line - 1}.mistake(
        fmt::format("the JSON is broken or cut short ({})", rest.substr(0, rest.find('\n'))), write_it_again);
}

std::string_view BenchmarkDocument::text_of(const Json::Value& value) const {
    return text_.substr(start_ + value.getOffsetStart(), value.getOffsetLimit() - value.getOffsetStart());
}

Error BenchmarkDocument::mistake(const Json::Value& where, const std::string& cause) const {
    const std::size_t line = 1 + std::ranges::count(text_.substr(0, start_ + where.getOffsetStart()), '\n');
    return FileLine{path_, line}.mistake(cause, write_it_again);
}

const Json::Value& BenchmarkDocument::member(const Json::Value& object, const char* key) const {
    if (!object.isObject() && !object.isNull()) {
        throw mistake(object, fmt::format("an object with \"{}\" was expected", key));
    }
    return object[key];
}

std::string BenchmarkDocument::text(const Json::Value& object, const char* key) const {
    const Json::Value& value = member(object, key);
    if (value.isArray() || value.isObject()) {
        throw mistake(value, fmt::format("\"{}\" is not text", key));
    }
    return value.asString();
}

std::optional<double> BenchmarkDocument::number(const Json::Value& object, const char* key) const {
    const Json::Value& value = member(object, key);
    if (value.isNull()) {
        return std::nullopt;
    }
    if (value.isNumeric()) {
        return value.asDouble();
    }
    // Neither tool groups digits, so "1,234" is refused rather than guessed at.
    if (value.isString() && value.asString().find(',') == std::string::npos) {
        if (const auto parsed = parse_number(value.asString(), DecimalMark::point)) {
            return static_cast<double>(*parsed);
        }
    }
    throw mistake(value, fmt::format("\"{}\" is not a number", key));
}

bool BenchmarkDocument::flag(const Json::Value& object, const char* key) const {
    const Json::Value& value = member(object, key);
    // A user's counter of the same name is a number, and no flag.
    if (!value.isNull() && !value.isBool() && !value.isNumeric()) {
        throw mistake(value, fmt::format("\"{}\" is neither true nor false", key));
    }
    return value.isBool() && value.asBool();
}

const Json::Value& BenchmarkDocument::list(const Json::Value& object, const char* key) const {
    const Json::Value& value = member(object, key);
    if (!value.isNull() && !value.isArray()) {
        throw mistake(value, fmt::format("\"{}\" is not a list", key));
    }
    return value;
}

std::size_t as_sample_count(std::optional<double> number) {
    constexpr double most = 1e15;
    return number && *number >= 1 && *number <= most ? static_cast<std::size_t>(*number) : 0;
}

}  // namespace tickproof
