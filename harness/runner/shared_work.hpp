#pragma once

#include <array>
#include <string>
#include <vector>

#include "suite/suite.hpp"

namespace tickproof {

// Makes two drivers do the same work where their calibrations would size or tune it differently.
// Suite by suite, a job that both sides planned becomes the baseline's version, or the candidate's if that
// side calibrated far slower, so that no side gets work that could pass for a hang. A job that only one side
// planned stays its own, as does every job of a suite whose calibration timed no device command.
// All arrays hold the baseline first. Returns the suites in which each side follows the other's plan.
std::array<std::vector<std::string>, 2> share_work(const std::array<const Run*, 2>& calibrations,
                                                   const std::array<Jobs*, 2>& plans);

// The same for a candidate that is measured after its baseline: its jobs take the sizes and the tuning of
// that run's, where they have one profile. Returns the suites in which it calibrated too slowly for that.
std::vector<std::string> follow_work(const Run& baseline, const Run& calibration, Jobs& plan);

}  // namespace tickproof
