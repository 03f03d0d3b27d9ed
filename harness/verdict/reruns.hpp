#pragma once

// What one run leaves open, more runs decide. The first run chose what is measured again, so its own readings
// of that are biased, and only the reruns count.

#include <optional>

#include "model/judged_run.hpp"

namespace tickproof {

// The clauses of the first run's regressions, by what came of them.
struct Settled {
    std::vector<std::string> confirmed;
    std::vector<std::string> cleared;
    std::vector<std::string> open;
    std::size_t decided = 0;  // of the changes that the first run left undecided
};

// The changes that the reruns show together.
struct RerunChanges {
    Changes of_all;
    Changes of_whole;  // of those that had every suite
    std::size_t reruns = 0;
};

// A regression fails only once a rerun shows it again. It is cleared only by a rerun of every suite, since a
// driver may slow down only after other work.
Settled settle_changes(Changes& first, const RerunChanges& again);

Finding rerun_finding(const Settled& settled, std::size_t reruns);

// Which of `suites` to measure again; none when a rerun could not change the result.
std::vector<std::string> suites_to_rerun(const Judgement& comparison, const std::vector<std::string>& suites);

}  // namespace tickproof
