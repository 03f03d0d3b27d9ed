#pragma once

#include "model/finding.hpp"

namespace tickproof {

// What a finding or a change means for a gate.
enum class GateStatus {
    passed,
    failed,
    inconclusive,  // it blocks a pass
    known,         // a fault that does not fail the result
    waived,
    skipped  // not measured, or undecided without blocking a pass
};
constexpr std::array<std::string_view, 6> spellings(GateStatus /*tag*/) {
    return {"passed", "failed", "inconclusive", "known", "waived", "skipped"};
}

GateStatus status_of(Result result);
GateStatus status_of(const Change& change);

// One for each finding. In a comparison, a fault stands as the change with its id does.
std::vector<GateStatus> finding_statuses(const Judgement& judgement);

}  // namespace tickproof
