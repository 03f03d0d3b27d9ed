#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/night.hpp"

namespace tickproof {

// A device of the fleet, or an expected machine of which the store has nothing, whose key names no device.
struct FleetMember {
    DeviceState state;
    std::string silence;  // sentences on why it has no current night; empty when it has

    // Paths from the page's folder; empty where there is no such file.
    std::string verdict_page;
    std::string run_page;
    std::string history_page;
    std::string job_output;

    // A failure stands until a later night replaces it, however old it is and whatever its date.
    bool reported() const {
        return state.latest && (silence.empty() || state.latest->verdict.result == Result::fail);
    }
    bool measured() const { return silence.empty() && state.latest && state.latest->has_run(); }
    std::string name() const { return state.key.device.empty() ? state.key.host : state.key.name(); }
    std::string model() const {
        return state.device.name.empty() ? "Unknown device" : label_of(state.device);
    }
};

struct FleetJudgement {
    Judgement whole;

    // For each member: its result in the fleet, one sentence, and its faults, regressions and gating metrics.
    std::vector<Judgement> members;
};

FleetJudgement judge_fleet(std::span<const FleetMember> members);

}  // namespace tickproof
