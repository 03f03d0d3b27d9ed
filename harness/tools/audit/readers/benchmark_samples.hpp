#pragma once

// What the readers of benchmarks and of profiles share.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/imported.hpp"

namespace tickproof {

// Adds the benchmark with its samples' median, mean and noise, and the samples as its series.
void add_samples(ImportedFile& file, ImportedBenchmark benchmark, std::vector<double> samples_ns);

// What a tool says of samples that it does not list.
struct SampleSummary {
    std::optional<double> median_ns;
    std::optional<double> mean_ns;
    std::optional<double> deviation_ns;
    std::optional<double> count;
};

// False, and nothing is added, when it has neither a median nor a mean.
bool add_summary(ImportedFile& file, ImportedBenchmark benchmark, const SampleSummary& summary);

// 0 for what cannot be a count.
std::size_t as_sample_count(std::optional<double> number);

// Tells benchmarks of one name apart: "copy", then "copy (2)".
class Namesakes {
public:
    std::string number(const std::string& name);

private:
    std::map<std::string, int> uses_;
};

// Gathers a profile's launches, copies and calls by name and device.
class OperationTimes {
public:
    // False once there are more names than a profile may have.
    bool add(const std::string& name, const std::string& device, double start, double duration_ns);
    bool has(const std::string& name) const { return operations_.contains(name); }
    bool empty() const { return operations_.empty(); }

    // Each is a series in order of time. A name that ran on several devices is one for each.
    void move_into(ImportedFile& file);

    static constexpr const char* too_many = "it names more operations than the limit of 100,000";

private:
    using Launches = std::vector<std::pair<double, double>>;  // the start, and the duration

    std::map<std::string, std::map<std::string, Launches>> operations_;
    std::size_t series_ = 0;
};

}  // namespace tickproof
