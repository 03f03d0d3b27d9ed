#include "judge/reading.hpp"

namespace tickproof {

std::span<const Sample> Reading::samples() const {
    return std::span(trial->samples).subspan(trial->warmup_samples);
}

const Variant& Reading::variant(const Sample& sample) const {
    return job->timing.variants.at(sample.variant);
}

std::vector<Batch> Reading::batches() const {
    std::vector<Batch> found;
    for (const Sample& sample : samples()) {
        if (found.empty() || found.back().samples.front().batch != sample.batch) {
            found.push_back({.samples = {&sample, 0}, .host_ns = *read(sample, Channel::host)});
        }
        Batch& batch = found.back();
        batch.samples = {batch.samples.data(), batch.samples.size() + 1};
        batch.total_size += static_cast<double>(variant(sample).size);
    }
    return found;
}

std::vector<double> Reading::values(Channel channel, std::optional<int> variant) const {
    std::vector<double> found;
    for (const Sample& sample : samples()) {
        if (variant.value_or(sample.variant) != sample.variant) {
            continue;
        }
        if (const std::optional<double> value = read(sample, channel)) {
            found.push_back(*value);
        }
    }
    return found;
}

std::vector<double> Reading::series(const std::string& name) const {
    const auto found = trial->series.find(name);
    return found == trial->series.end() ? std::vector<double>()
                                        : std::vector<double>(found->second.begin(), found->second.end());
}

}  // namespace tickproof
