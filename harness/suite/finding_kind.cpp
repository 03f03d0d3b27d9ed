#include "suite/finding_kind.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "model/units.hpp"

namespace tickproof {
namespace {

Finding declared_by(const FindingKind& kind, Finding finding) {
    finding.id = kind.id;
    finding.declared_as = kind.family.empty() ? kind.id : kind.family;
    finding.label = kind.label;
    return finding;
}

}  // namespace

FindingKind FindingKind::named(const std::string& name, const std::string& words) const {
    FindingKind member = *this;
    member.family = family.empty() ? id : family;
    boost::replace_first(member.id, "*", name);
    boost::replace_first(member.label, "*", words.empty() ? name : words);
    return member;
}

Finding FindingKind::finding(Finding fields) const {
    if (!unit.empty()) {
        fields.unit = unit;
    }
    return declared_by(*this, std::move(fields));
}

Finding FindingKind::estimated(const Estimate& estimate) const {
    return finding(
        {.value = estimate.value, .interval = estimate.interval, .per_process = estimate.per_process});
}

Finding FindingKind::not_measured(std::string reason, std::string remedy) const {
    return declared_by(*this, tickproof::not_measured(id, std::move(reason), std::move(remedy)));
}

Finding FindingKind::no_answer(std::string reason, std::string remedy) const {
    return declared_by(*this, tickproof::no_answer(id, std::move(reason), std::move(remedy)));
}

const Finding* FindingKind::measured_in(const Findings& findings) const {
    const Finding* found = find_finding(findings, id);
    return found != nullptr && found->value ? found : nullptr;
}

std::string FindingKind::shown_in(const Findings& findings) const {
    const Finding* found = measured_in(findings);
    return found == nullptr ? "not measured" : show_quantity(found->value.value(), found->unit);
}

}  // namespace tickproof
