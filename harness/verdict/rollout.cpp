#include "verdict/rollout.hpp"

#include "model/lookups.hpp"

namespace tickproof {
namespace {

bool side_fact_holds(const Findings& findings, const std::string& id, const std::string& fact) {
    const Finding* found = find_finding(findings, id);
    return found != nullptr && found->details.contains(fact) && found->details.at(fact) == Detail(true);
}

}  // namespace

Judgement with_rollout_advice(Judgement comparison) {
    constexpr std::array advice{"Nothing measured stands against rolling out the new driver. ",
                                "Do not roll out the new driver yet. ",
                                "The new driver is not yet shown to be safe to roll out. "};
    if (side_fact_holds(comparison.findings, "sides/driver", "changed") &&
        side_fact_holds(comparison.findings, "sides/machine", "same_hardware")) {
        comparison.headline.insert(0, advice.at(static_cast<std::size_t>(comparison.result)));
    }
    return comparison;
}

}  // namespace tickproof
