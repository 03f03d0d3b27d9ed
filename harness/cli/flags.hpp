#pragma once

#include "cli/commands.hpp"
#include "lab/config.hpp"

namespace tickproof {

inline Config outranked_by_flags(Config config, const DeviceOptions& device, const PlanOptions& plan,
                                 const PolicyOptions& policy) {
    const auto outrank = [](auto& setting, const auto& flag) {
        if (flag != std::remove_cvref_t<decltype(flag)>{}) {
            setting = flag;
        }
    };
    outrank(config.device.device, device.device);
    outrank(config.device.icd, device.icd);
    outrank(config.plan.profile, plan.profile);
    outrank(config.plan.suites, plan.suites);
    outrank(config.plan.events, plan.events);
    outrank(config.plan.deadline_s, plan.deadline_s);
    outrank(config.plan.seed, plan.seed);
    outrank(config.plan.workload, plan.workload);
    outrank(config.tolerance_percent, policy.tolerance_percent);
    outrank(config.policy, policy.file);
    return config;
}

}  // namespace tickproof
