#include "runs/export/gate_status.hpp"

namespace tickproof {

GateStatus status_of(Result result) {
    constexpr std::array statuses{GateStatus::passed, GateStatus::failed, GateStatus::inconclusive};
    return statuses.at(static_cast<std::size_t>(result));
}

GateStatus status_of(const Change& change) {
    if (!change.waiver.empty()) {
        return GateStatus::waived;
    }
    if (change.fails()) {
        return GateStatus::failed;
    }
    if (change.blocks_a_pass()) {
        return GateStatus::inconclusive;
    }
    if (change.fault && change.outcome == Outcome::same) {
        return GateStatus::known;
    }
    const bool decided = change.outcome == Outcome::same || change.outcome == Outcome::better;
    return decided ? GateStatus::passed : GateStatus::skipped;
}

std::vector<GateStatus> finding_statuses(const Judgement& judgement) {
    std::map<std::string_view, GateStatus> compared_faults;
    for (const Change& change : judgement.changes) {
        if (change.fault) {
            compared_faults.emplace(change.id, status_of(change));
        }
    }
    std::vector<GateStatus> statuses;
    for (const Finding& finding : judgement.findings) {
        if (!finding.fault) {
            statuses.push_back(finding.verdict == Grade::not_measured ? GateStatus::skipped
                                                                      : GateStatus::passed);
        } else if (const auto compared = compared_faults.find(finding.id);
                   compared != compared_faults.end()) {
            statuses.push_back(compared->second);
        } else if (!finding.waiver.empty()) {
            statuses.push_back(GateStatus::waived);
        } else {
            statuses.push_back(judgement.result == Result::fail ? GateStatus::failed : GateStatus::known);
        }
    }
    return statuses;
}

}  // namespace tickproof
