#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/count.hpp"
#include "model/device.hpp"
#include "model/error.hpp"

namespace tickproof {

// Why the card's counters cannot be had.
class GpuCountersRefused : public Error {
public:
    GpuCountersRefused(Obstacle kind, const std::string& cause, std::string remedy, std::string only = {})
        : Error("count on the GPU", cause, std::move(remedy)), obstacle(kind), metric(std::move(only)) {}

    Obstacle obstacle;
    std::string metric;  // set when this one alone is refused
};

// A card's PM sampler, set up for one list of metrics. All of it throws GpuCountersRefused.
class PmSampler {
public:
    virtual ~PmSampler() = default;

    virtual void start() = 0;

    // The metrics' values in each interval since start().
    virtual std::vector<std::vector<double>> stop() = 0;
};

std::unique_ptr<PmSampler> open_pm_sampler(const std::vector<std::string>& metrics,
                                           const std::optional<Device>& device);

}  // namespace tickproof
