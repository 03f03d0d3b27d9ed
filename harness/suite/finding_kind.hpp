#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

// A finding as its suite declares it, once. The judge makes every finding from one of these, and gives it a
// summary. In a family of findings, each `*` of the id and the label stands for a name.
struct FindingKind {
    std::string id;     // stable, and without the suite's name
    std::string unit;   // of its value; empty when it has none, or when each finding has its own
    std::string label;  // a noun phrase: "the event timer's tick"
    // With a rule, comparisons judge the finding's `per_process` values, which estimated() fills in. The
    // rule's id and label are left out here.
    std::optional<MetricRule> compared;
    std::string api;     // the only one under which it is measured, if any
    std::string family;  // set by named(): the id as it was declared

    bool is_family() const { return id.find('*') != std::string::npos; }
    // The member of the family with this name for its first `*`. The label may get other words for it.
    FindingKind named(const std::string& name, const std::string& words = {}) const;

    // The finding with this id and unit, and the other fields as given.
    Finding finding(Finding fields = {}) const;
    // Trusted, with the estimate's value and interval.
    Finding estimated(const Estimate& estimate) const;
    Finding not_measured(std::string reason, std::string remedy = {}) const;
    // For readings that were taken and show nothing, which can differ between runs of one driver.
    Finding no_answer(std::string reason, std::string remedy = {}) const;

    // Its finding among a suite's. Null when that is absent or has no value.
    const Finding* measured_in(const Findings& findings) const;
    // That value with its unit, or "not measured".
    std::string shown_in(const Findings& findings) const;
};

using FindingKinds = std::vector<FindingKind>;

}  // namespace tickproof
