#include "counters/gpu/counters.hpp"

#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "system/time.hpp"

namespace tickproof {
namespace {

const std::map<std::string, std::string>& gpu_aliases() {
    static const std::map<std::string, std::string> aliases{{"gpu-dram-read", "dram__bytes_read.sum"},
                                                            {"gpu-dram-write", "dram__bytes_write.sum"},
                                                            {"gpu-instructions", "sm__inst_executed.sum"},
                                                            {"gpu-cycles", "gpc__cycles_elapsed.max"}};
    return aliases;
}

std::string metric_of(const std::string& event) {
    const std::string name = boost::to_lower_copy(event);
    if (gpu_aliases().contains(name)) {
        return gpu_aliases().at(name);
    }
    // CUPTI wants the capitals of a prefix, as in "LTS.TriageCompute.lts__t_sectors".
    const std::size_t base = name.rfind('.', name.find("__")) + 1;
    return event.substr(0, base) + name.substr(base) +
           (name.find('.', base) == std::string::npos ? ".sum" : "");
}

// A short name's metric on the chips that lack the usual one, as RTX 50 cards do. Empty if it has no other.
std::string other_metric_of(const std::string& event) {
    const std::string name = boost::to_lower_copy(event);
    if (name == "gpu-dram-read") {
        return "dram__bytes_op_read.sum";
    }
    return name == "gpu-dram-write" ? "dram__bytes_op_write.sum" : "";
}

// Counts add up over the intervals. Rates, ratios and percentages are averaged.
bool adds_up(const std::string& metric) {
    return metric.ends_with(".sum") || metric.ends_with(".avg") || metric.ends_with(".min") ||
           metric.ends_with(".max");
}

class GpuCounters : public Instrument {
public:
    GpuCounters(const std::vector<std::string>& events, const OpenSampler& open) : events_(events) {
        for (sampled_ = chosen_metrics(); !sampler_ && !refusal_ && !sampled_.empty();
             sampled_ = chosen_metrics()) {
            guarded([&] { sampler_ = open(sampled_); });
            if (refusal_ && std::ranges::count(sampled_, refusal_->metric) > 0) {
                unknown_.emplace(refusal_->metric, *refusal_);
                refusal_.reset();
            }
        }
    }

    void start() override {
        if (sampler_) {
            refusal_.reset();
            guarded([this] { sampler_->start(); });
        }
        begin_ns_ = host_now_ns();
    }

    void stop(Trial& trial) override {
        const std::int64_t window_ns = host_now_ns() - begin_ns_;
        std::vector<std::vector<double>> intervals;
        if (sampler_ && !refusal_) {
            guarded([&] { intervals = sampler_->stop(); });
        }
        if (!refusal_ && intervals.empty()) {
            refusal_.emplace(Obstacle::hardware, "the sampler recorded nothing",
                             "Stop other profilers on the card.");
        }
        std::size_t index = 0;
        for (const std::string& event : events_) {
            Count& count = trial.counts.emplace_back(Count{.event = event, .reader = Reader::cupti});
            const auto unknown = unknown_.find(chosen_metric(event));
            if (const auto refusal = unknown != unknown_.end() ? std::optional(unknown->second) : refusal_) {
                count.reason = std::string("tickproof ") + refusal->what() + ".";
                count.remedy = refusal->remedy();
                count.obstacle = refusal->obstacle;
            } else {
                count.enabled_ns = count.running_ns = window_ns;
                fill(count, index++, intervals);
            }
        }
    }

private:
    std::string chosen_metric(const std::string& event) const {
        const std::string usual = metric_of(event);
        const std::string other = other_metric_of(event);
        return unknown_.contains(usual) && !other.empty() && !unknown_.contains(other) ? other : usual;
    }

    std::vector<std::string> chosen_metrics() const {
        std::vector<std::string> metrics;
        for (const std::string& event : events_) {
            if (const std::string metric = chosen_metric(event); !unknown_.contains(metric)) {
                metrics.push_back(metric);
            }
        }
        return metrics;
    }

    template <typename Step>
    void guarded(Step step) {
        try {
            step();
        } catch (const GpuCountersRefused& refusal) {
            refusal_ = refusal;
        }
    }

    void fill(Count& count, std::size_t index, const std::vector<std::vector<double>>& intervals) const {
        const std::string& metric = sampled_[index];
        double sum = 0;
        double defined = 0;  // a ratio has no value in an interval without work
        for (const std::vector<double>& values : intervals) {
            sum += std::isfinite(values[index]) ? values[index] : 0;
            defined += std::isfinite(values[index]) ? 1 : 0;
        }
        if (defined == 0) {
            count.reason = "The metric had no value in any interval.";
            count.obstacle = Obstacle::hardware;
            return;
        }
        const double value = adds_up(metric) ? sum : sum / defined;
        // Counts are stored as whole numbers, so a small fraction is kept in millionths.
        count.scale = value == std::round(value) || value > 1e9 ? 1 : 1e-6;
        count.raw = std::llround(value / count.scale);
        count.unit = adds_up(metric) && boost::contains(metric, "bytes") ? "B" : "";
    }

    std::vector<std::string> events_;
    std::vector<std::string> sampled_;  // the events' metrics, but for the unknown ones
    std::map<std::string, GpuCountersRefused> unknown_;
    std::unique_ptr<PmSampler> sampler_;
    std::optional<GpuCountersRefused> refusal_;
    std::int64_t begin_ns_ = 0;
};

}  // namespace

std::vector<std::string> gpu_event_aliases() {
    std::vector<std::string> names;
    for (const auto& [alias, metric] : gpu_aliases()) {
        names.push_back(alias);
    }
    return names;
}

bool is_gpu_event(const std::string& event) {
    return gpu_aliases().contains(boost::to_lower_copy(event)) || boost::contains(event, "__");
}

std::unique_ptr<Instrument> count_with_sampler(const std::vector<std::string>& events,
                                               const OpenSampler& open) {
    return std::make_unique<GpuCounters>(events, open);
}

std::unique_ptr<Instrument> open_gpu_counters(const std::vector<std::string>& events,
                                              const std::optional<Device>& device) {
    return count_with_sampler(events, [&](const std::vector<std::string>& metrics) {
        if (device && device->kind != DeviceKind::gpu) {
            throw GpuCountersRefused(Obstacle::hardware, "the device is not a GPU",
                                     "GPU counters need an NVIDIA card.");
        }
        return open_pm_sampler(metrics, device);
    });
}

}  // namespace tickproof
