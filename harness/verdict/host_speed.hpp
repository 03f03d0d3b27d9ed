#pragma once

#include <optional>

#include "verdict/metric_pair.hpp"

// A shared host changes its speed by a fifth within minutes, while no load shows. Work that runs no driver
// code measures that.
namespace tickproof {

// How many times as long such work took in the candidate. Nothing where the sides share too little of it.
std::optional<double> host_slowdown(const std::vector<MetricPair>& pairs);

// The largest ratio by which a host that much slower can have worsened the metric.
double slowdown_by_host(const MetricPair& pair, double host_ratio);

}  // namespace tickproof
