#pragma once

#include <optional>
#include <string>
#include <vector>

#include "answers.hpp"

namespace tickproof::suites::counters {

// What the suite reports. Slopes and variations take their units from the judges that make them.
namespace kinds {
// Counted over known work. There is one for each of known_answers().
inline FindingKind slope(const std::string& id) {
    return {.id = id,
            .label = "the slope of " + id,
            .compared = MetricRule{.aspect = Aspect::counter, .place = Place::counter, .tolerance = 0.1}};
}
inline const FindingKind grades{"grades", "exact", "the number of exact host counters"};
inline const FindingKind socket_slope{.id = "*/socket*", .label = "the slope of * on socket *"};
inline const FindingKind scope{"scope/*", "ratio", "user plus kernel * over the total"};
inline const FindingKind variation{.id = "variation/*", .label = "the variation of * over identical work"};
inline const FindingKind gpu_cache{"gpu-cache", "B", "the largest buffer that the GPU's cache hides"};
// These four are named after the events that they count.
inline const FindingKind gpu_read = slope("gpu-dram-read");
inline const FindingKind gpu_write = slope("gpu-dram-write");
inline const FindingKind gpu_instructions = slope("gpu-instructions");
inline const FindingKind gpu_cycles{"gpu-cycles", "GHz", "the rate of the GPU's cycle counter"};

inline FindingKinds all() {
    FindingKinds list{grades,    socket_slope,     scope,     variation, gpu_cache, gpu_read,
                      gpu_write, gpu_instructions, gpu_cycles};
    for (const KnownAnswer& answer : known_answers()) {
        list.push_back(slope(answer.id));
    }
    return list;
}
}  // namespace kinds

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

// gpu.cpp: the card's own counters, against a kernel that streams a known number of bytes
Jobs gpu_jobs(const Planning& planning);
Findings gpu_findings(const Readings& readings);

// figures.cpp
std::vector<Figure> draw_grades(const std::vector<Graded>& counters, const std::string& conclusion);

}  // namespace tickproof::suites::counters
