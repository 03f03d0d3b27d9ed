#include "store/import/benchmark_json.hpp"

#include <algorithm>
#include <array>

#include "model/units.hpp"
#include "store/import/benchmark_document.hpp"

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

}  // namespace tickproof
