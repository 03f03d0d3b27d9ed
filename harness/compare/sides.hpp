#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "model/judged_run.hpp"
#include "model/night.hpp"

namespace tickproof {

// The folders that hold one of these files: the path, the folder of a file that tickproof wrote, or else the
// folders in the path. Empty when there are none, or they cannot be read.
std::vector<std::filesystem::path> folders_holding(std::span<const char* const> files,
                                                   const std::filesystem::path& path);

// Either is enough: a run that has lost the other is damaged, and must not be passed over.
constexpr std::array<const char*, 2> run_files{"manifest.json", "trials.jsonl"};

// The runs that a path stands for, each judged afresh from its raw readings, one at a time. The path is a
// run's folder, one of its files, or a folder of runs. Whatever else such a folder holds that tickproof wrote
// is left out with a notice. Throws Error for a path with no run, and for a damaged, foreign or newer one.
std::vector<JudgedRun> load_judged_runs(const std::filesystem::path& path, std::vector<std::string>& notices);

// What a comparison is made from.
struct ComparedRuns {
    Side baseline;
    Side candidate;
    Design design = Design::apart;
    std::vector<std::string> notices;
    Nights earlier;  // the device's nights before the candidate, where the baseline is in a store
    // As in ComparisonOptions.
    std::vector<std::string> suites;
    bool upgrade = false;
    Doubts doubts;
    std::optional<std::size_t> reruns;
};

Judgement compare_runs(const ComparedRuns& runs, const Policy& policy);

// For a candidate that is yet to be measured.
Side load_baseline(const std::vector<std::string>& paths, std::vector<std::string>& notices);

// For runs that the caller has loaded. Each counts once, and on one side only.
ComparedRuns distinct_sides(Side baseline, Side candidate);

// Reads another tool's file, or a folder of them, as a run each. Empty for a folder without any.
using FileReader = Side (*)(const std::filesystem::path&);

// Loads both sides, which may also be files of a benchmark tool or a profiler, or folders of those.
// A run counts once, however often it is named or has been copied.
ComparedRuns load_sides(const std::vector<std::string>& baseline, const std::vector<std::string>& candidate,
                        FileReader read_files);

}  // namespace tickproof
