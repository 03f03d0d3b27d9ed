#include "store/json.hpp"

#include <memory>

namespace tickproof::json {

Json::Value parse(std::string_view text) {
    // Our own files nest six deep.
    constexpr int nesting_limit = 64;

    Json::CharReaderBuilder settings;
    settings["collectComments"] = false;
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

std::string print(const Json::Value& value, Layout layout) {
    Json::StreamWriterBuilder settings;
    settings["commentStyle"] = "None";
    settings["indentation"] = layout == Layout::line ? "" : " ";
    settings["precision"] = layout == Layout::line ? 17 : 12;
    return Json::writeString(settings, value);
}

}  // namespace tickproof::json
