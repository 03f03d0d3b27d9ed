#pragma once

// What a night says when there is nothing to compare, and what it adds to a comparison. All are pure.

#include <string>
#include <vector>

#include "model/error.hpp"
#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof::nightly {

// The run's faults and key findings, failing for a fault and inconclusive otherwise.
Judgement first_night_verdict(const JudgedRun& run, const std::string& approve_command);

// The same for a run whose baseline cannot be read. A fault fails unless the policy waives it, or `approval`,
// if that can be read, accepted it.
Judgement uncompared_verdict(const JudgedRun& run, const std::optional<Baseline>& approval,
                             const Policy& policy, const Error& damage);

// For a device that was not measured. `sentence` says why.
Judgement unmeasured_verdict(const std::string& title, Result result, const std::string& sentence,
                             const std::string& remedy);

Judgement stopped_verdict(const std::string& title);

// Makes a pass inconclusive, and says why whatever the result.
void add_doubt(Judgement& verdict, const Doubt& doubt);

void add_night_finding(Judgement& verdict, Finding finding);

struct SubjectVerdict {
    std::string subject;
    Judgement verdict;
};

// The worst of one or more verdicts, with the findings and changes of all. A single one stays as it is.
Judgement machine_verdict(const std::string& host, std::vector<SubjectVerdict> devices);

}  // namespace tickproof::nightly
