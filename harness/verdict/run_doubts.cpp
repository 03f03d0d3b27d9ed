#include "verdict/run_doubts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verdict/driver_identity.hpp"
#include "verdict/file_noise.hpp"

namespace tickproof {
namespace {

// What the baseline failed to measure matters only where a change needs it.
void inherit_doubts(Doubts& doubts, const Side& baseline, const Side& candidate, std::size_t reruns) {
    for (const JudgedRun& run : baseline) {
        if (!run.judgement.complete) {
            doubts.push_back({DoubtKind::incomplete, "the run " + run.source});
        }
    }
    const std::size_t first_runs = candidate.size() - reruns;
    for (std::size_t index = 0; index < candidate.size(); ++index) {
        for (Doubt doubt : candidate[index].judgement.doubts) {
            doubt.where = index >= first_runs ? "the rerun"
                          : first_runs == 1   ? "the candidate"
                                              : candidate[index].source;
            doubts.push_back(std::move(doubt));
        }
    }
}

// A baseline with a run of the new driver in it would make that driver's faults look known.
void doubt_mixed_drivers(Doubts& doubts, const Side& side, const char* name) {
    std::set<std::string> hashes;
    std::ranges::transform(side, std::inserter(hashes, hashes.end()), driver_hash);
    hashes.erase("");
    if (hashes.size() > 1) {
        doubts.push_back({DoubtKind::mixed_drivers, name});
    }
}

void doubt_suites(Doubts& doubts, const Side& baseline, const Side& candidate,
                  std::span<const std::string> only) {
    const std::set<std::string> before = suites_of(baseline);
    const std::set<std::string> after = suites_of(candidate);
    const std::set<std::string> wanted =
        only.empty() ? before : std::set<std::string>(only.begin(), only.end());
    std::vector<std::string> lacking;
    std::ranges::set_difference(wanted, after, std::back_inserter(lacking));
    if (!lacking.empty()) {
        doubts.push_back({DoubtKind::lacks_suite, fmt::format("{}", fmt::join(lacking, ", "))});
    }
    lacking.clear();
    std::ranges::set_difference(wanted, before, std::back_inserter(lacking));
    if (!lacking.empty()) {
        doubts.push_back({DoubtKind::baseline_lacks_suite, fmt::format("{}", fmt::join(lacking, ", "))});
    }
}

void doubt_files(Doubts& doubts, const Side& baseline, const Side& candidate) {
    const std::size_t before = processes_in(baseline);
    const std::size_t after = processes_in(candidate);
    if (before == 0 || after == 0) {
        doubts.push_back({DoubtKind::measured_nothing, after == 0 ? "the candidate" : "the baseline"});
    } else if (before == 1 && after == 1) {
        doubts.push_back({DoubtKind::one_file_a_side, files_lacking(1, 1)});
    }
}

}  // namespace

Doubts doubts_of_runs(const Side& baseline, const Side& candidate, const Circumstances& circumstances,
                      const ComparisonOptions& options) {
    Doubts doubts = options.doubts;
    if (!circumstances.same_hardware) {
        doubts.push_back({DoubtKind::other_hardware});
    }
    if (options.upgrade && !circumstances.upgraded.value_or(false)) {
        doubts.push_back({circumstances.upgraded ? DoubtKind::driver_unchanged : DoubtKind::driver_unknown});
    }
    doubt_mixed_drivers(doubts, baseline, "baseline");
    doubt_mixed_drivers(doubts, candidate, "candidate");
    inherit_doubts(doubts, baseline, candidate, options.reruns.value_or(0));
    doubt_suites(doubts, baseline, candidate, options.suites);
    if (options.design == Design::files) {
        doubt_files(doubts, baseline, candidate);
    }
    return doubts;
}

std::set<std::string> suites_of(const Side& side) {
    std::set<std::string> suites;
    for (const JudgedRun& run : side) {
        suites.insert(run.manifest.plan.suites.begin(), run.manifest.plan.suites.end());
    }
    return suites;
}

bool all_complete(const Side& side) {
    return std::ranges::all_of(side, [](const JudgedRun& run) { return run.judgement.complete; });
}

}  // namespace tickproof
