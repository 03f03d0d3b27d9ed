#pragma once

// All that a suite's author needs. A file adds a suite with `const Registration<Suite> name{{...}};`.

#include <fmt/format.h>

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/registry.hpp"
#include "model/units.hpp"
#include "stats/estimate.hpp"
#include "suite/estimates.hpp"
#include "suite/pace.hpp"
#include "suite/profile.hpp"
#include "suite/readings.hpp"
#include "suite/timed_parts.hpp"

namespace tickproof {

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

    // Must cope with any part of its trials being absent. Ids are given without the suite's name.
    Findings (*judge)(const Readings&) = nullptr;

    // It counts and judges the events named with -e itself, so the harness adds none to its jobs.
    bool judges_counts = false;

    // Comparisons judge the host times of every case unasked. These are findings that they judge as well, by
    // closer tolerances. Ids are given without the suite's name.
    std::vector<MetricRule> metrics;
    std::vector<Exemption> exemptions;
    // For a suite whose trials hold their times in some other way.
    TimedParts (*timed_parts)(const Reading&) = tickproof::timed_parts;
};

// Every suite, in order of position.
std::vector<const Suite*> all_suites();

// Throws Error for an unknown name.
const Suite& find_suite(const std::string& name);

}  // namespace tickproof
