#include <fmt/format.h>

#include "tools/audit/readers/benchmark_json.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"

namespace tickproof {
namespace {

void read_machine_info(ImportedFile& file, const BenchmarkDocument& document) {
    const json::Value& machine = document.member(document.root(), "machine_info");
    const json::Value& cpu = document.member(machine, "cpu");
    // py-cpuinfo renamed "brand" in its version 6.
    std::vector parts{document.text(cpu, "brand_raw"), document.text(cpu, "brand")};
    std::erase(parts, "");
    std::erase(parts, "unknown");
    if (const std::string count = document.text(cpu, "count"); !count.empty()) {
        parts.push_back(count + " CPUs");
    }
    file.machine = {.hostname = document.text(machine, "node"),
                    .cpu = fmt::format("{}", fmt::join(parts, ", "))};
    file.facts = {{"Date", document.text(document.root(), "datetime")},
                  {"Library version", document.text(document.root(), "version")},
                  {"Python", document.text(machine, "python_version")}};
}

}  // namespace

ImportedFile read_pytest_benchmark(const BenchmarkDocument& document) {
    ImportedFile file{.kind = FileKind::benchmarks, .tool = Tool::pytest};
    read_machine_info(file, document);
    Namesakes namesakes;
    for (const json::Value& test : document.list(document.root(), "benchmarks")) {
        const std::string full_name = document.text(test, "fullname");
        const std::string name =
            namesakes.number(full_name.empty() ? document.text(test, "name") : full_name);
        const json::Value& stats = document.member(test, "stats");
        SampleSummary summary = document.summary_in_seconds(stats);
        summary.count = document.number(stats, "rounds");
        // Each round's time is already that of one iteration. --benchmark-save leaves the rounds out.
        std::vector<double> rounds_ns = document.seconds_as_ns(stats, "data");
        if (!name.empty() && !rounds_ns.empty()) {
            add_samples(file, {.name = name}, std::move(rounds_ns));
        } else if (name.empty() || !add_summary(file, {.name = name}, summary)) {
            throw document.mistake(test, "this benchmark lacks its \"name\", or a time in its \"stats\"");
        }
    }
    return file;
}

}  // namespace tickproof
