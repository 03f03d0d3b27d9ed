#include "store/import/benchmark_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "store/import/written_number.hpp"
#include "system/file_line.hpp"

namespace tickproof {
namespace {

constexpr const char* write_it_again =
    "Have the program write the file again, to its end: --benchmark_out=FILE, or nvbench's --json FILE.";

}  // namespace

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
