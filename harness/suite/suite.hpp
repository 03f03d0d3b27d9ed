// All that a suite's author needs. A file adds a suite with `const Registration<Suite> name{{...}};`.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/registry.hpp"
#include "model/units.hpp"
#include "model/workloads.hpp"
#include "stats/estimate.hpp"
#include "suite/chain_calibration.hpp"
#include "suite/finding_kind.hpp"
#include "suite/profile.hpp"
#include "suite/readings.hpp"
#include "suite/timed_parts.hpp"

namespace tickproof {

// Trusted when the whole interval lies within the bounds. Otherwise limited: with the remedy where the
// interval lies wholly outside, and with a word on the noise where it cannot decide.
inline void grade_within(Finding& finding, double low, double high, std::string remedy) {
    const auto& interval = finding.interval;
    if (interval && (*interval)[0] >= low && (*interval)[1] <= high) {
        return;
    }
    const bool outside = interval && ((*interval)[0] > high || (*interval)[1] < low);
    finding.verdict = Grade::limited;
    finding.remedy =
        outside ? std::move(remedy)
                : "The readings are too noisy to settle this; measure for longer, or on a quieter machine.";
    finding.details["decided"] = outside;
}

// For a finding whose readings were too few or too noisy to say whether anything needs care.
inline void leave_undecided(Finding& finding) {
    finding.verdict = Grade::limited;
    finding.details["decided"] = false;
}

// Extends a series and its band.
inline void add_point(Series& series, double x, const Estimate& y) {
    const auto [low, high] = y.interval.value_or(std::array{y.value, y.value});
    series.x.push_back(x);
    series.y.push_back(y.value);
    series.low.push_back(low);
    series.high.push_back(high);
}

using Jobs = std::vector<Job>;

constexpr int main_round = 1;

// What a suite knows when it plans a round. Round 0 is short and calibrates; round 1 is the main
// measurement, in which all suites share their workers; later rounds confirm or narrow.
struct Planning {
    int round = 0;
    const Profile& profile;
    const Readings& readings;  // of the rounds before
};

// One question. The harness checks every event, answer, crash and hang itself, so a suite need not.
struct Suite {
    std::string name;
    std::string question;
    int position = 0;  // in listings and reports, lowest first

    // Asked for round after round, until no suite plans anything after round 1.
    Jobs (*plan)(const Planning&) = nullptr;

    // Must cope with any part of its trials being absent.
    Findings (*judge)(const Readings&) = nullptr;

    // What those findings come to. Without it, the summary of the most telling one stands for the suite.
    Answer (*answer)(const Readings&, const Findings&) = nullptr;

    // It counts and judges the events named with -e itself, so the harness adds none to its jobs.
    bool judges_counts = false;

    // Every kind of finding that `judge` can give. Comparisons judge the host times of every case unasked,
    // and those of these that have a rule as well, by closer tolerances.
    FindingKinds findings;
    std::vector<Exemption> exemptions;
    // For a suite whose trials hold their times in some other way.
    TimedParts (*timed_parts)(const Reading&) = tickproof::timed_parts;

    // What of it does not apply under CUDA and why, as a clause. The report lists that, and it is no gap.
    std::string not_under_cuda;
    bool opencl_only = false;  // none of it does
};

// Every suite, in order of position.
std::vector<const Suite*> all_suites();

// Throws Error for an unknown name.
const Suite& find_suite(const std::string& name);

// Marks the suite of the same name as one that runs only on a file given with --workload.
struct FileSuite {
    std::string name;

    // The jobs of the main round, for the points of all files. Throws Error when they do not go together.
    Jobs (*plan)(const std::vector<workload::UserKernel>& points, const Planning&) = nullptr;

    // The remedy for a crash, hang, failure or wrong answer, which the user's own code may have caused.
    std::string suspicion;
};

// The plan of a suite that asks for kernels by duration, as `.plan = calibrated<main_jobs>`. Round 0 measures
// the chain, and round 1 runs those jobs; why_not_timed() says so when the calibration failed.
template <Jobs (*main_jobs)(const Planning&, const ChainCalibration&)>
Jobs calibrated(const Planning& planning) {
    if (planning.round == 0) {
        return {calibration_job()};
    }
    const std::optional<ChainCalibration> chain = read_calibration(planning.readings);
    return planning.round == 1 && chain ? main_jobs(planning, *chain) : Jobs{};
}

}  // namespace tickproof
