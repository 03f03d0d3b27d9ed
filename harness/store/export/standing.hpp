#pragma once

#include "model/finding.hpp"

namespace tickproof {

// What a finding or a change means for a gate.
enum class Standing {
    passed,
    failed,
    inconclusive,  // it blocks a pass
    known,         // a fault that does not fail the result
    waived,
    skipped  // not measured, or undecided without blocking a pass
};
constexpr std::array<std::string_view, 6> spellings(Standing /*tag*/) {
    return {"passed", "failed", "inconclusive", "known", "waived", "skipped"};
}

Standing standing_of(Result result);
Standing standing_of(const Change& change);

// One for each finding. In a comparison, a fault stands as the change with its id does.
std::vector<Standing> finding_standings(const Judgement& judgement);

}  // namespace tickproof
