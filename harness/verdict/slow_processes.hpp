// A host that is shared with other virtual machines slows whole processes, and no load meter shows it.
#pragma once

#include <span>
#include <vector>

#include "model/device.hpp"
#include "model/metric.hpp"

namespace tickproof {

// On a CPU device a process runs at one of two speeds, by whether its core is shared. So each process of
// these runs counts as no slower than their fastest third, but for what sharing a core cannot explain.
void discount_shared_cores(std::span<std::vector<double>> runs, const MetricRule& rule, DeviceKind device);

// A slow spell can cover one process's whole trial of a short case, and does so somewhere in most runs. So
// the slowest third of a run's processes count as no slower than the next, but for what a spell cannot add.
std::vector<double> without_slow_spells(std::vector<double> values, double spell);

}  // namespace tickproof
