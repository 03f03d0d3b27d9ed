#pragma once

#include "suite/suite.hpp"

namespace tickproof {

// The plan of a suite that asks for kernels by duration, as `.plan = paced<main_jobs>`. Round 0 measures the
// pace, and round 1 runs those jobs; why_not_timed() says so when the pace failed.
template <Jobs (*main_jobs)(const Planning&, const Pace&)>
Jobs paced(const Planning& planning) {
    if (planning.round == 0) {
        return {pace_job()};
    }
    const std::optional<Pace> pace = read_pace(planning.readings);
    return planning.round == 1 && pace ? main_jobs(planning, *pace) : Jobs{};
}

}  // namespace tickproof
