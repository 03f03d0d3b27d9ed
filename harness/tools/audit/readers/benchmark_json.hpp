#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/error.hpp"
#include "model/imported.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"

namespace tickproof {

// Room for about 150,000 rows. Parsed, JSON takes many times its size.
constexpr std::size_t benchmark_json_limit_bytes = std::size_t{64} << 20;

// Whether the text seems to hold the JSON of a benchmark tool, whole or broken.
bool is_benchmark_json(std::string_view text);

// Passes over what the program printed around the document. Throws Error with the line and the cause.
ImportedFile read_benchmark_json(std::string_view text, const std::string& path);

// What the readers of those tools' JSON share.

// A parsed file that can still say on which line a value stood.
class BenchmarkDocument {
public:
    // The text begins with the JSON, and must outlive the document.
    BenchmarkDocument(std::string_view text, FileLine start);

    const json::Value& root() const { return root_; }
    std::string_view rest() const { return rest_; }  // what follows the JSON
    Error mistake(const json::Value& where, const std::string& cause) const;

    // Each is empty when the member is absent or null, and throws when it is of another type.
    std::string text(const json::Value& object, const char* key) const;
    std::optional<double> number(const json::Value& object, const char* key) const;  // also from a string
    bool flag(const json::Value& object, const char* key) const;
    std::span<const json::Value> list(const json::Value& object, const char* key) const;
    std::optional<double> number(const json::Value& item) const;
    std::vector<double> seconds_as_ns(const json::Value& object, const char* key) const;  // null is NaN
    SampleSummary summary_in_seconds(const json::Value& object) const;  // "median", "mean" and "stddev"

    const json::Value& member(const json::Value& object, const char* key) const;

private:
    std::optional<double> number_called(const json::Value& value, std::string_view what) const;

    std::string_view text_;
    std::string_view rest_;
    FileLine start_;
    json::Value root_;
};

// Rewrites what programs print into what the parser takes: "nan", "inf", "+1", "01" and "1." anywhere, a
// member's value with a locale's marks, and control characters in strings. Line numbers stay as they are.
std::string as_strict_json(std::string_view text);

ImportedFile read_google_benchmark(const BenchmarkDocument& document);
ImportedFile read_nvbench(const BenchmarkDocument& document);
ImportedFile read_hyperfine(const BenchmarkDocument& document);
ImportedFile read_pytest_benchmark(const BenchmarkDocument& document);

}  // namespace tickproof
