#pragma once

#include "answers.hpp"

namespace tickproof::suites::counters {

// Counters are much the same in every process, so more would add little.
constexpr int processes = 3;

// Known work in workers of its own, where no driver's threads add to the counts.
Job known_work_job(std::string name, const Work& work, int blocks, workload::KnownWork conditions = {});

// grades.cpp
struct Graded {
    std::string name;
    std::string unit;
    GradedCount count;
    std::optional<Estimate> read_cost_ns;
    Finding finding;
};
Jobs plan_grades(const Planning& planning);
std::vector<Graded> grade_counters(const Readings& readings);

// scopes.cpp
std::vector<std::string> scope_events();
Jobs plan_scopes(const Planning& planning);
Findings judge_scopes(const Readings& readings);

// causes.cpp
Jobs plan_causes(const Planning& planning);
Findings judge_causes(const Readings& readings);

// figures.cpp
std::vector<Figure> draw_grades(const std::vector<Graded>& counters, const std::string& conclusion);

}  // namespace tickproof::suites::counters
