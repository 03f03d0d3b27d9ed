#include "store/export/standing.hpp"

namespace tickproof {

Standing standing_of(Result result) {
    constexpr std::array standings{Standing::passed, Standing::failed, Standing::inconclusive};
    return standings.at(static_cast<std::size_t>(result));
}

Standing standing_of(const Change& change) {
    if (!change.waiver.empty()) {
        return Standing::waived;
    }
    if (change.fails()) {
        return Standing::failed;
    }
    if (change.blocks_a_pass()) {
        return Standing::inconclusive;
    }
    if (change.fault && change.outcome == Outcome::same) {
        return Standing::known;
    }
    const bool decided = change.outcome == Outcome::same || change.outcome == Outcome::better;
    return decided ? Standing::passed : Standing::skipped;
}

std::vector<Standing> finding_standings(const Judgement& judgement) {
    std::map<std::string_view, Standing> compared_faults;
    for (const Change& change : judgement.changes) {
        if (change.fault) {
            compared_faults.emplace(change.id, standing_of(change));
        }
    }
    std::vector<Standing> standings;
    for (const Finding& finding : judgement.findings) {
        if (!finding.fault) {
            standings.push_back(finding.verdict == Verdict::not_measured ? Standing::skipped
                                                                         : Standing::passed);
        } else if (const auto compared = compared_faults.find(finding.id);
                   compared != compared_faults.end()) {
            standings.push_back(compared->second);
        } else if (!finding.waiver.empty()) {
            standings.push_back(Standing::waived);
        } else {
            standings.push_back(judgement.result == Result::fail ? Standing::failed : Standing::known);
        }
    }
    return standings;
}

}  // namespace tickproof
