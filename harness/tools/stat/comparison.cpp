#include "tools/stat/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/sides.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/run_folder.hpp"
#include "stats/summary.hpp"
#include "system/files.hpp"
#include "tools/stat/judge.hpp"
#include "tools/stat/readings.hpp"

namespace tickproof {
namespace {

// A whole program shares the host's cores, caches and clock with all else there, and runs of it minutes apart
// differ by some percent.
constexpr double command_tolerance = 0.1;
// An event that nobody asked for should not stand in the way unless it clearly moved.
constexpr double default_event_tolerance = 0.5;
// Starting any program varies by about this much.
constexpr double least_command_change_ns = 200 * microsecond;
constexpr double least_count_change = 10;
// A command that waits for a CPU for less of its time was not held up by load.
constexpr double notable_wait_share = 0.05;

using StatFolders = std::vector<std::filesystem::path>;

bool is_stat_run(const std::filesystem::path& folder) {
    return present(folder / "manifest.json") && !load_manifest(folder).plan.commands.empty();
}

// Empty when a path stands for anything else, or for other runs too.
StatFolders stat_folders_in(const std::vector<std::string>& paths) {
    StatFolders all;
    for (const std::string& path : paths) {
        const StatFolders folders = folders_holding(run_files, path);
        if (folders.empty() || !std::ranges::all_of(folders, is_stat_run)) {
            return {};
        }
        all.insert(all.end(), folders.begin(), folders.end());
    }
    return all;
}

// Unless the user named it. The tick decides the split into user and system time, whose sum is the task
// clock. The scheduler decides switches and migrations, and other programs move a counter that sees a whole
// socket.
bool is_exempt(const Quantity& quantity) {
    return !quantity.named && (quantity.sampled || quantity.id == "context-switches" ||
                               quantity.id == "cpu-migrations" || !quantity.backgrounds().empty());
}

Metric command_metric(const Quantity& quantity, int side) {
    const bool gating = quantity.named || quantity.id == "time/wall";
    const std::string& unit = quantity.tally.unit;
    const double least_count = unit.empty() ? least_count_change : 0;
    return {.rule = {.id = (side == 0 ? "stat/" : "stat/versus/") + quantity.id,
                     .label = (side == 0 ? "" : "B's ") + quantity.label,
                     .gating = gating,
                     .tolerance = gating ? command_tolerance : default_event_tolerance,
                     .least_change = unit == "ns" ? least_command_change_ns : least_count},
            .unit = unit,
            .work = quantity.tally.user_only ? "user only" : "",
            .values = quantity.tally.values};
}

// Load can explain the time that the command waited for a CPU, and as much again for the caches that it lost.
void note_load(const Quantity& wall, Disturbances& disturbances) {
    std::vector<double> shares;
    shares.reserve(wall.runs.size());
    for (const Repetition& run : wall.runs) {
        shares.push_back(run.value > 0 ? run.cpu_wait_ns.value_or(0) / run.value : 0);
    }
    constexpr double most_share = 0.99;
    if (const double share = shares.empty() ? 0 : std::min(median(shares), most_share);
        share > notable_wait_share) {
        disturbances.push_back(
            {.kind = DisturbanceKind::cpu_load, .most_slowdown = (1 + share) / (1 - share)});
    }
}

JudgedRun comparable_stat_run(const std::filesystem::path& folder) {
    const Run run = load_run(folder);
    const Plan& plan = run.manifest.plan;
    JudgedRun judged{.source = folder, .manifest = run.manifest, .judgement = judge_commands(run)};
    // The metrics speak for them, and miss whatever the candidate lacks.
    judged.judgement.findings.clear();
    judged.judgement.metrics.clear();
    for (int side = 0; side < std::ssize(plan.commands); ++side) {
        const std::vector<Quantity> quantities = read_quantities(run, side);
        note_load(quantities.front(), judged.judgement.disturbances);
        for (const Quantity& quantity : quantities) {
            if (!is_exempt(quantity)) {
                judged.judgement.metrics.push_back(command_metric(quantity, side));
            }
        }
    }
    judged.manifest.plan.profile.clear();
    judged.manifest.machine["counted_command"] = judged.judgement.title;
    judged.manifest.machine["Warm-up runs"] = std::to_string(plan.warmups);
    judged.manifest.machine["Before each run"] = plan.prepare.empty() ? "nothing" : plan.prepare;
    return judged;
}

Side load_stat_side(const StatFolders& folders) {
    Side side;
    for (const std::filesystem::path& folder : folders) {
        side.push_back(comparable_stat_run(folder));
        if (side.back().manifest.plan.commands != side.front().manifest.plan.commands) {
            throw Error(fmt::format("put {} and {} on one side", side.front().source, side.back().source),
                        fmt::format("one ran `{}` and the other `{}`", side.front().judgement.title,
                                    side.back().judgement.title),
                        "Give each side runs of one command.");
        }
    }
    return side;
}

}  // namespace

std::optional<Judgement> compare_stat_runs(const std::vector<std::string>& baseline,
                                           const std::vector<std::string>& candidate, const Policy& policy,
                                           const std::vector<std::string>& suites, bool upgrade) {
    const StatFolders before = stat_folders_in(baseline);
    const StatFolders after = before.empty() ? StatFolders{} : stat_folders_in(candidate);
    if (after.empty()) {
        return std::nullopt;
    }
    if (!suites.empty() || upgrade) {
        throw Error(upgrade ? "use --upgrade" : "use --suite",
                    "runs of `stat` have no suites, and record no driver", "Leave the option out.");
    }
    ComparedRuns runs = distinct_sides(load_stat_side(before), load_stat_side(after));
    const std::string& old_command = runs.baseline.front().judgement.title;
    const std::string& new_command = runs.candidate.front().judgement.title;
    if (old_command != new_command) {
        runs.notices.push_back(
            fmt::format("The baseline ran `{}`, and the candidate `{}`.", old_command, new_command));
    }
    Judgement judgement = compare_runs(runs, policy);
    judgement.title = "Comparison of " + new_command;
    return judgement;
}

}  // namespace tickproof
