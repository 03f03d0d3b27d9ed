#pragma once

// NVIDIA's hardware counters, through CUPTI's PM sampling. They see the whole card, so OpenCL kernels too.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "counters/gpu/pm_sampler.hpp"
#include "counters/instrument.hpp"
#include "model/device.hpp"

namespace tickproof {

// Short names for the usual metrics, such as "gpu-dram-read".
std::vector<std::string> gpu_event_aliases();

// One of those, or a metric by CUPTI's name, which has a double underscore: "dram__bytes_read.sum".
bool is_gpu_event(const std::string& event);

// Loads the CUDA driver. Without a device it takes the first card. What cannot be counted says why.
std::unique_ptr<Instrument> open_gpu_counters(const std::vector<std::string>& events,
                                              const std::optional<Device>& device);

// The same over any sampler, which is opened with CUPTI's names for the events.
using OpenSampler = std::function<std::unique_ptr<PmSampler>(const std::vector<std::string>& metrics)>;
std::unique_ptr<Instrument> count_with_sampler(const std::vector<std::string>& events,
                                               const OpenSampler& open);

}  // namespace tickproof
