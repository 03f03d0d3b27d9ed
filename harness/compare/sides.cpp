#include "compare/sides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compare/evidence/reproducer/reproducer.hpp"
#include "compare/file_comparison.hpp"
#include "model/error.hpp"
#include "runner/measure.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

constexpr const char* name_a_run = "Name a folder that `tickproof run` wrote, or a folder of such folders.";

bool holds_any(std::span<const char* const> files, const fs::path& folder) {
    return std::ranges::any_of(files, [&](const char* file) { return present(folder / file); });
}

bool holds_run(const fs::path& folder) {
    return holds_any(run_files, folder);
}

bool is_own_file(const fs::path& path, std::span<const char* const> raw_files = run_files) {
    constexpr std::array results{"findings.json", "report.html", "timeline.json"};
    const std::string name = path.filename();
    return std::ranges::count(raw_files, name) + std::ranges::count(results, name) > 0;
}

fs::path folder_of(const fs::path& file) {
    return file.has_parent_path() ? file.parent_path() : ".";
}

// A file that tickproof writes stands for its folder.
fs::path folder_meant(const fs::path& path) {
    std::error_code failure;
    const fs::file_status status = fs::status(path, failure);
    if (failure) {
        throw Error("read " + path.string(), failure.message(), name_a_run);
    }
    if (fs::is_directory(status)) {
        return path;
    }
    if (!is_own_file(path)) {
        throw Error("read " + path.string(), "it is neither a run's folder nor one of its files", name_a_run);
    }
    return folder_of(path);
}

std::set<fs::path> entries_of(const fs::path& folder) {
    std::error_code failure;
    const fs::directory_iterator entries(folder, failure);
    if (failure) {
        throw Error("read " + folder.string(), failure.message(), name_a_run);
    }
    return {begin(entries), end(entries)};
}

// Figures hold samples, and no comparison draws them.
JudgedRun judged(const Run& run, const fs::path& source) {
    JudgedRun result{.source = source, .manifest = run.manifest};
    try {
        result.judgement = with_reproducers(judge_run(run), run);
    } catch (const std::exception& cause) {
        throw Error("judge " + source.string(), cause.what(),
                    "Use an undamaged run, and a tickproof at least as new as the one that wrote it.");
    }
    for (Finding& finding : result.judgement.findings) {
        finding.figures = std::vector<Figure>();
    }
    return result;
}

std::vector<JudgedRun> load_folder_of_runs(const fs::path& folder, std::vector<std::string>& notices) {
    std::vector<JudgedRun> runs;
    std::vector<std::string> others;
    for (const fs::path& entry : entries_of(folder)) {
        const std::optional<Run> run = holds_run(entry) ? std::optional(load_run(entry)) : std::nullopt;
        if (run && run->manifest.plan.commands.empty()) {
            runs.push_back(judged(*run, entry));
        } else if (run || present(entry / "findings.json")) {
            others.push_back(entry.filename());
        }
    }
    if (runs.empty()) {
        throw Error("read " + folder.string(), "it holds no run of a device", name_a_run);
    }
    if (!others.empty()) {
        notices.push_back(fmt::format("Left out of {}, since they are not runs of a device: {}.",
                                      folder.string(), fmt::join(others, ", ")));
    }
    return runs;
}

// A duration has nanoseconds, so only a copy shares it; and a copy that was cut or changed is judged
// otherwise.
bool same_run(const JudgedRun& one, const JudgedRun& other) {
    return one.manifest.started == other.manifest.started &&
           one.manifest.plan.seed == other.manifest.plan.seed &&
           one.manifest.duration_s == other.manifest.duration_s && one.benchmarks == other.benchmarks &&
           std::ranges::equal(one.judgement.findings, other.judgement.findings, {}, &Finding::summary,
                              &Finding::summary) &&
           std::ranges::equal(one.judgement.metrics, other.judgement.metrics, {}, &Metric::values,
                              &Metric::values);
}

const JudgedRun* twin_in(const Side& side, const JudgedRun& run) {
    const auto twin =
        std::ranges::find_if(side, [&](const JudgedRun& other) { return same_run(run, other); });
    return twin == side.end() ? nullptr : &*twin;
}

// `title` stands before the name of a run that this one repeats.
void add_once(Side& side, JudgedRun run, const std::string& title, std::vector<std::string>& notices) {
    if (const JudgedRun* twin = twin_in(side, run)) {
        notices.push_back(
            fmt::format("{} repeats {}{}, which counts once.", run.source, title, twin->source));
    } else {
        side.push_back(std::move(run));
    }
}

// A folder that holds runs, or anything else of tickproof's, is not searched for other tools' files.
Side load_runs_or_files(const fs::path& path, FileReader read_files, std::vector<std::string>& notices) {
    const auto own = [](const fs::path& entry) { return is_own_file(entry) || holds_run(entry); };
    if (read_files != nullptr && present(path) &&
        (fs::is_directory(path) ? std::ranges::none_of(entries_of(path), own) : !is_own_file(path))) {
        if (Side files = read_files(path); !files.empty()) {
            return files;
        }
    }
    return load_judged_runs(path, notices);
}

// `role` is "baseline" or "candidate", and picks that side out of `ab`'s folder or one of evidence.
Side load_side(const std::vector<std::string>& paths, const std::string& role, FileReader read_files,
               std::vector<std::string>& notices) {
    Side side;
    for (const std::string& named : paths) {
        fs::path path = named;
        const fs::path folder = present(path) && is_own_file(path) ? folder_meant(path) : path;
        if (!holds_run(folder) && present(folder / "baseline") && present(folder / "candidate")) {
            path = folder / role;
            notices.push_back(
                fmt::format("{} holds a baseline and a candidate; its {} was taken.", named, role));
        }
        for (JudgedRun& run : load_runs_or_files(path, read_files, notices)) {
            add_once(side, std::move(run), fmt::format("the {} run ", role), notices);
        }
    }
    return side;
}

// A candidate that is also a baseline would make its own faults look known. False if `side` has no other run.
bool withdraw_shared_runs(Side& side, const std::string& role, const Side& other,
                          std::vector<std::string>& notices) {
    const auto shared = [&](const JudgedRun& run) { return twin_in(other, run) != nullptr; };
    if (std::ranges::all_of(side, shared)) {
        return false;
    }
    for (const JudgedRun& run : side) {
        if (shared(run)) {
            notices.push_back(
                fmt::format("{} is on both sides, so it was left out of the {}.", run.source, role));
        }
    }
    std::erase_if(side, shared);
    return true;
}

// False, with a doubt, when the two sides are the same runs.
bool separate_sides(ComparedRuns& runs) {
    if (!withdraw_shared_runs(runs.baseline, "baseline", runs.candidate, runs.notices) &&
        !withdraw_shared_runs(runs.candidate, "candidate", runs.baseline, runs.notices)) {
        runs.doubts.push_back({DoubtKind::same_readings});
        return false;
    }
    return true;
}

void refuse_mixed_tools(const ComparedRuns& runs) {
    const auto origin = [](const JudgedRun& run) {
        return tool_behind(run).empty() ? "a run of tickproof" : "a file of " + tool_behind(run);
    };
    const JudgedRun& first = runs.baseline.front();
    for (const Side* side : {&runs.baseline, &runs.candidate}) {
        for (const JudgedRun& run : *side) {
            if (origin(run) != origin(first)) {
                throw Error(fmt::format("compare {} with {}", first.source, run.source),
                            fmt::format("one is {} and the other {}", origin(first), origin(run)),
                            "Tools time different things, so take both sides from one tool.");
            }
        }
    }
}

}  // namespace

std::vector<fs::path> folders_holding(std::span<const char* const> files, const fs::path& path) {
    const fs::path folder = present(path) && is_own_file(path, files) ? folder_of(path) : path;
    if (holds_any(files, folder)) {
        return {folder};
    }
    std::error_code unreadable;
    const fs::directory_iterator entries(path, unreadable);
    std::vector<fs::path> folders(begin(entries), end(entries));
    std::erase_if(folders, [&](const fs::path& entry) { return !holds_any(files, entry); });
    std::ranges::sort(folders);
    return folders;
}

std::vector<JudgedRun> load_judged_runs(const fs::path& path, std::vector<std::string>& notices) {
    const fs::path folder = folder_meant(path);
    // What `run --baseline` wrote stands for its run.
    if (!holds_run(folder) && holds_run(folder / "candidate") && !present(folder / "baseline") &&
        present(folder / "findings.json")) {
        return load_judged_runs(folder / "candidate", notices);
    }
    if (holds_run(folder)) {
        const Run run = load_run(folder);
        if (!run.manifest.plan.commands.empty()) {
            throw Error("compare " + path.string(), "`tickproof stat` wrote it, so it measured no device",
                        "Compare it with other runs of `stat` only, or use `tickproof stat --versus`.");
        }
        return {judged(run, folder)};
    }
    if (folder != path || present(folder / "findings.json")) {
        throw Error("compare " + path.string(),
                    "it has no raw readings: it is a comparison, or a report apart from its run",
                    "Name the runs themselves: folders with a manifest.json and a trials.jsonl.");
    }
    return load_folder_of_runs(folder, notices);
}

Judgement compare_runs(const ComparedRuns& runs, const Policy& policy) {
    const ComparisonOptions options{runs.design,  runs.earlier, runs.suites,
                                    runs.upgrade, runs.doubts,  runs.reruns};
    Judgement judgement = runs.design == Design::files
                              ? compare_files(runs.baseline, runs.candidate, policy, options)
                              : compare(runs.baseline, runs.candidate, policy, options);
    judgement.notices.insert(judgement.notices.end(), runs.notices.begin(), runs.notices.end());
    return judgement;
}

ComparedRuns distinct_sides(Side baseline, Side candidate) {
    ComparedRuns runs;
    for (const auto& [given, side] :
         {std::pair(&baseline, &runs.baseline), std::pair(&candidate, &runs.candidate)}) {
        for (JudgedRun& run : *given) {
            add_once(*side, std::move(run), "", runs.notices);
        }
    }
    separate_sides(runs);
    return runs;
}

Side load_baseline(const std::vector<std::string>& paths, std::vector<std::string>& notices) {
    return load_side(paths, "baseline", nullptr, notices);
}

ComparedRuns load_sides(const std::vector<std::string>& baseline, const std::vector<std::string>& candidate,
                        FileReader read_files) {
    ComparedRuns runs;
    runs.baseline = load_side(baseline, "baseline", read_files, runs.notices);
    runs.candidate = load_side(candidate, "candidate", read_files, runs.notices);
    refuse_mixed_tools(runs);
    if (!tool_behind(runs.baseline.front()).empty()) {
        runs.design = Design::files;
    }
    if (separate_sides(runs) && runs.design == Design::apart && runs.baseline.size() == 1 &&
        runs.candidate.size() == 1 &&
        were_interleaved(runs.baseline.front().manifest, runs.candidate.front().manifest)) {
        runs.design = Design::interleaved;
    }
    return runs;
}

}  // namespace tickproof
