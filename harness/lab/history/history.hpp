#pragma once

#include <functional>
#include <span>
#include <string>

#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof {

// The path from the history page's folder to a night's report, or nothing when it has none.
using ReportLink = std::function<std::string(const Night&)>;

// A device's history page, from all its nights, oldest first, the latest included. `baseline` holds the
// approved runs, or none.
Judgement judge_history(std::span<const Night> nights, const Side& baseline, const Policy& policy,
                        const ReportLink& link);

}  // namespace tickproof
