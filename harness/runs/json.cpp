#include "runs/json.hpp"

#include <fmt/format.h>

#include <memory>

#include "model/run.hpp"

namespace tickproof::json {

Json::Value parse(std::string_view text, Numbers numbers) {
    // Our own files nest six deep.
    constexpr int nesting_limit = 64;

    Json::CharReaderBuilder settings;
    settings["collectComments"] = false;
    settings["allowSpecialFloats"] = numbers == Numbers::with_nan;
    settings["failIfExtra"] = true;
    settings["stackLimit"] = nesting_limit;
    const std::unique_ptr<Json::CharReader> reader(settings.newCharReader());
    Json::Value value;
    std::string problem;
    try {
        if (reader->parse(text.data(), text.data() + text.size(), &value, &problem)) {
            return value;
        }
    } catch (const Json::RuntimeError&) {
        throw Malformed("it nests more than " + std::to_string(nesting_limit) + " deep");
    }
    // The first problem is "* Line 1, Column 2\n  Syntax error\n"; the rest follow from it.
    problem = problem.substr(2, problem.find('\n', problem.find('\n') + 1) - 2);
    throw Malformed("not JSON (" + problem.replace(problem.find('\n'), 2, ":") + ")");
}

Json::Value parse_document(std::string_view text, const char* marker, const std::string& what) {
    Json::Value document = parse(text);
    if (!document.isObject() || !document["format"].isInt() || document["format"].asInt() < 1 ||
        !document.isMember(marker)) {
        throw Malformed("it is not a tickproof " + what);
    }
    if (document["format"].asInt() > format_version) {
        throw Malformed(
            fmt::format("it has format {}, from a newer tickproof; this one reads up to format {}",
                        document["format"].asInt(), format_version));
    }
    return document;
}

std::string print(const Json::Value& value, Layout layout) {
    Json::StreamWriterBuilder settings;
    settings["commentStyle"] = "None";
    settings["indentation"] = layout == Layout::line ? "" : " ";
    settings["precision"] = layout == Layout::line ? 17 : 12;
    return Json::writeString(settings, value);
}

}  // namespace tickproof::json
