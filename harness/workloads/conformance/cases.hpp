#pragma once

// A trial stores no inputs of the built-ins, because its seed gives them again.

#include "workloads/conformance/evaluate.hpp"

namespace tickproof::conformance {

// What chooses a trial's inputs.
struct CaseSettings {
    std::uint64_t seed = 0;
    std::size_t cases_each = 0;
    bool in_ptx = false;
    bool denormals = true;
};

// One input of a built-in. A long double holds every value of every type exactly.
struct BuiltInCase {
    Expression expression;
    std::array<long double, 3> operands{};
    long double answer = 0;
    std::string example;  // how the trial's example begins, if it is of this input
};

// Both are empty for an unknown built-in.
std::vector<BuiltInCase> integer_cases(const std::string& name, const CaseSettings& settings);
std::vector<BuiltInCase> maths_cases(const std::string& name, const std::string& type,
                                     const CaseSettings& settings);

// The names of the checks of atomics, barriers and local memory.
std::vector<std::string> cooperation_checks();

}  // namespace tickproof::conformance
