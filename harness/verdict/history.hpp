#pragma once

#include <functional>
#include <span>
#include <string>

#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof {

// As compare(), with the noise between nights learnt from the device's earlier nights, oldest first. A metric
// that the recent nights together show beyond its tolerance is `worse` too. Tonight's runs, the first and a
// confirming one, are not among `earlier`.
Judgement compare_night(const Side& baseline, const Side& tonight, const Policy& policy,
                        std::span<const Night> earlier);

// The path from the history page's folder to a night's report, or nothing when it has none.
using ReportLink = std::function<std::string(const Night&)>;

// A device's history page, from all its nights, oldest first, the latest included. `baseline` holds the
// approved runs, or none.
Judgement judge_history(std::span<const Night> nights, const Side& baseline, const Policy& policy,
                        const ReportLink& link);

}  // namespace tickproof
