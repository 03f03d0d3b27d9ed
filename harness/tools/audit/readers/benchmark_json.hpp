#pragma once

#include <json/json.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/error.hpp"
#include "model/imported.hpp"

namespace tickproof {

// Room for about 150,000 rows. Parsed, JSON takes many times its size.
constexpr std::size_t benchmark_json_limit_bytes = std::size_t{64} << 20;

// Whether the text holds the JSON of Google Benchmark or nvbench, whole or broken.
bool is_benchmark_json(std::string_view text);

// Passes over what the program printed around the document. Throws Error with the line and the cause.
ImportedFile read_benchmark_json(std::string_view text, const std::string& path);

// What the readers of Google Benchmark's and nvbench's JSON share.

// A parsed file that can still say on which line a value stood.
class BenchmarkDocument {
public:
    // The JSON begins at `start`. The text must outlive the document.
    BenchmarkDocument(std::string_view text, std::size_t start, std::string path);

    const Json::Value& root() const { return root_; }
    std::string_view text_of(const Json::Value& value) const;
    Error mistake(const Json::Value& where, const std::string& cause) const;

    // Each is empty when the member is absent or null, and throws when it is of another type.
    std::string text(const Json::Value& object, const char* key) const;
    std::optional<double> number(const Json::Value& object, const char* key) const;  // also from a string
    bool flag(const Json::Value& object, const char* key) const;
    const Json::Value& list(const Json::Value& object, const char* key) const;

    const Json::Value& member(const Json::Value& object, const char* key) const;

private:
    std::string_view text_;
    std::size_t start_;
    std::string path_;
    Json::Value root_;
};

// Rewrites what C and C++ programs print for numbers into what the parser takes: "nan" and "inf" anywhere,
// and a member's value with a locale's marks. Strings and line numbers stay as they are.
std::string with_json_numbers(std::string_view text);

// 0 for what cannot be a count.
std::size_t as_sample_count(std::optional<double> number);

ImportedFile read_google_benchmark(const BenchmarkDocument& document);
ImportedFile read_nvbench(const BenchmarkDocument& document);

}  // namespace tickproof
