#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "stats/summary.hpp"

namespace tickproof {

// A duration around which timings gather.
struct TimingMode {
    double centre = 0;
    double share = 0;  // of the samples
};

// The modes of one series, fastest first; none from under 30 positive values. The steps of a clock with
// this `tick` are not modes, and neither is a level that the series leaves for good.
std::vector<TimingMode> find_modes(Values series, double tick = 0);

// The most modes that more than half of the processes show, each as the median over those processes.
std::vector<TimingMode> find_common_modes(Replicates processes, double tick = 0);
std::vector<TimingMode> common_modes(std::vector<std::vector<TimingMode>> by_process);

// Both need a mode. The first is a clause, fit for a figure's title.
std::string describe_modes(const std::vector<TimingMode>& modes, const std::string& unit);
Finding grade_modes(std::string id, const std::vector<TimingMode>& modes, const std::string& unit);

}  // namespace tickproof
