#pragma once

// What the self-test plants, where, and what must come of it.

#include <limits>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/finding.hpp"

namespace tickproof::selftest {

// The part of one suite that a fault is planted in. Its control is the same part with nothing planted.
struct InjectionSite {
    std::string name;
    std::string suite;
    std::vector<std::string> cases;  // how their names begin
    int processes = 0;               // on the first try
};

// A finding that has this verdict and, if it has a value, one within these bounds.
struct Limit {
    std::string id;
    Grade verdict = Grade::limited;
    double least = -std::numeric_limits<double>::infinity();
    double most = std::numeric_limits<double>::infinity();
};

// A metric that is `worse` than in the control.
struct Regression {
    std::string id;
};

using Evidence = std::variant<Fault, Limit, Regression>;

struct InjectedFault {
    std::string name;  // of its row; `--only` takes that, or the part before a slash
    std::string what;  // a noun phrase
    std::string spec;  // as TICKPROOF_FAULT and TICKPROOF_INJECT take it
    const InjectionSite* site = nullptr;
    Evidence evidence;
    std::optional<double> deadline_s;  // in place of the profile's
};

// A known kind of failure that does not pass through the driver's calls.
struct NotInjectable {
    std::string name;
    std::string reason;
};

// The plants whose kind or whole name is in `only`, or all if it is empty. Throws Error for an unknown name.
std::vector<InjectedFault> choose_injections(const std::vector<std::string>& only, const Device& device = {});

std::vector<NotInjectable> kinds_not_injectable(const Device& device = {});

}  // namespace tickproof::selftest
