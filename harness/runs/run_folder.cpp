#include "runs/run_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <variant>

#include "model/error.hpp"
#include "model/parallel.hpp"
#include "model/units.hpp"
#include "runs/records.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = "manifest.json";
constexpr const char* trials_name = "trials.jsonl";
constexpr const char* other_folder = "Choose another folder with --out.";
constexpr const char* damaged_run = "Copy the run again from where it was made, or measure it again.";

// Many times what the longest profile writes.
constexpr std::uintmax_t manifest_limit_bytes = 64 * mebibyte;
constexpr std::uintmax_t trials_limit_bytes = 2 * gibibyte;
constexpr std::size_t trial_limit_bytes = 64 * mebibyte;

// Enough to keep the cores busy, and few enough that a damaged file is refused quickly.
constexpr std::size_t lines_parsed_together = 512;

fs::path unused_run_path() {
    const std::string stem = fmt::format("runs/{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
    fs::path path = stem;
    std::error_code ignored;
    for (int copy = 2; fs::exists(path, ignored); ++copy) {
        path = fmt::format("{}-{}", stem, copy);
    }
    return path;
}

Trial parse_trial(std::string_view line, const Manifest& manifest) {
    if (line.size() > trial_limit_bytes) {
        throw std::runtime_error("it is longer than " + show_bytes(trial_limit_bytes));
    }
    auto trial = from_line<Trial>(line);
    if (trial.job < 0 || trial.job >= std::ssize(manifest.jobs)) {
        throw std::runtime_error(fmt::format("the manifest has no job {}", trial.job));
    }
    const auto variants = std::ssize(manifest.jobs[trial.job].timing.variants);
    if (trial.warmup_samples > trial.samples.size() ||
        std::ranges::any_of(trial.samples, [&](const Sample& sample) {
            return sample.variant < 0 || sample.variant >= variants;
        })) {
        throw std::runtime_error(fmt::format("its samples do not fit job {} of the manifest", trial.job));
    }
    return trial;
}

struct TrialLine {
    std::size_t number = 0;
    std::string_view text;
    bool cut_short = false;  // a last line without its end, from a write that never finished
};

// Parsing is most of the cost of judging, so the lines share the cores. The first damaged one is reported.
void add_trials(Run& run, const std::vector<TrialLine>& lines, const fs::path& path) {
    std::vector<std::variant<Trial, std::string>> parsed(lines.size());
    in_parallel(lines.size(), [&](std::size_t index) {
        try {
            parsed[index] = parse_trial(lines[index].text, run.manifest);
        } catch (const std::runtime_error& cause) {
            parsed[index] = std::string(cause.what());
        }
    });
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (Trial* trial = std::get_if<Trial>(&parsed[index])) {
            run.trials.push_back(std::move(*trial));
        } else if (!lines[index].cut_short) {
            throw Error(fmt::format("read {}, line {}", path.string(), lines[index].number),
                        std::get<std::string>(parsed[index]), damaged_run);
        }
    }
}

}  // namespace

fs::path claim_folder(const fs::path& wanted) {
    fs::path folder = wanted.empty() ? unused_run_path() : wanted;
    const std::string operation = "write to " + folder.string();
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) {
        throw Error(operation, failure.message(), other_folder);
    }
    if (access(folder.c_str(), R_OK | W_OK | X_OK) != 0) {
        throw Error(operation, last_error(), other_folder);
    }
    if (!fs::is_empty(folder)) {
        throw Error(operation, "it is not empty, and nothing in it will be overwritten", other_folder);
    }
    return folder;
}

RunWriter::RunWriter(fs::path folder)
    : folder_(std::move(folder)),
      // Exclusive, so that of two runs that claim one folder at once only one goes on.
      trials_(
          open((folder_ / trials_name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666)) {
    if (!trials_.valid()) {
        throw Error("write to " + folder_.string(), last_error(), other_folder);
    }
}

void RunWriter::write(const Manifest& manifest) const {
    // The trials reach the disk before a manifest that vouches for them.
    fsync(trials_.get());
    replace_file(folder_ / manifest_name, manifest_text(manifest));
}

void RunWriter::append(const Trial& trial) const {
    if (!write_all(trials_.get(), to_line(trial))) {
        throw Error("write " + (folder_ / trials_name).string(), last_error(),
                    "Free some space. `tickproof report` reads the trials that were stored.");
    }
}

Manifest load_manifest(const fs::path& folder) {
    const fs::path path = folder / manifest_name;
    std::error_code failure;
    if (!fs::exists(path, failure) && !failure) {
        throw Error("read " + folder.string(),
                    fs::exists(folder) ? "it has no manifest.json" : "no such folder",
                    "Name a folder that `tickproof run` wrote.");
    }
    const std::string text = read_file(path, manifest_limit_bytes);
    try {
        Manifest manifest = parse_manifest(text);
        for (const Job& job : manifest.jobs) {
            // No suite would judge such a job, and its trials would be left out without a word.
            if (!manifest.plan.suites.empty() && std::ranges::count(manifest.plan.suites, job.suite) == 0) {
                throw std::runtime_error(
                    fmt::format("a job has the suite \"{}\", which is not in the plan", job.suite));
            }
        }
        return manifest;
    } catch (const std::runtime_error& cause) {
        throw Error("read " + path.string(), cause.what(),
                    "Use an undamaged run, and a tickproof at least as new as the one that wrote it.");
    }
}

Run load_run(const fs::path& folder) {
    Run run{.manifest = load_manifest(folder)};
    const fs::path path = folder / trials_name;
    const std::string text = read_file(path, trials_limit_bytes);
    std::vector<TrialLine> lines;
    std::size_t number = 1;
    for (std::size_t begin = 0; begin < text.size(); ++number) {
        const std::size_t end = std::min(text.find('\n', begin), text.size());
        const std::string_view line = std::string_view(text).substr(begin, end - begin);
        begin = end + 1;
        if (line.find_first_not_of(" \t\r") != std::string_view::npos) {
            lines.push_back({number, line, end == text.size() && line.find('\r') == std::string_view::npos});
        }
        if (lines.size() == lines_parsed_together || begin >= text.size()) {
            add_trials(run, std::exchange(lines, {}), path);
        }
    }
    if (run.manifest.complete && run.trials.size() > run.manifest.trials) {
        throw Error(
            "read " + path.string(),
            fmt::format("it has {} trials, and the manifest says {}", run.trials.size(), run.manifest.trials),
            damaged_run);
    }
    run.manifest.complete = run.manifest.complete && run.trials.size() == run.manifest.trials;
    return run;
}

}  // namespace tickproof
