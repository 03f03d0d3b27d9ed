#include "verdict/file_noise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/units.hpp"
#include "verdict/movement.hpp"

namespace tickproof {
namespace {

// Standard deviations between processes. The first is the most seen on a CPU device, and serves where the
// device is unknown; the second is twice the most seen on a GPU.
constexpr double any_process_noise = 0.18;
constexpr double gpu_process_noise = 0.05;

// A side's files are made together, and share a drift that none of them shows.
constexpr double file_drift = 0.005;

double process_noise_ceiling(bool on_gpu) {
    return on_gpu ? gpu_process_noise : any_process_noise;
}

double squares_about_mean(Values values) {
    return values.size() < 2
               ? 0
               : static_cast<double>(values.size() - 1) * std::pow(standard_deviation(values), 2);
}

// Processes are taken to differ by the ceiling, unless the files show still more.
Difference assumed_difference(Values before, Values after, double ceiling) {
    // A bound needs no widening for being an estimate, but a few wild files can outweigh it.
    constexpr double degrees_of_bound = 1000;
    constexpr double weight_of_bound = 4;
    const auto old_files = static_cast<double>(before.size());
    const auto new_files = static_cast<double>(after.size());
    const double weight = weight_of_bound + old_files + new_files - 2;
    const double bound = ceiling * ceiling;
    const double variance = std::max(
        bound, (weight_of_bound * bound + squares_about_mean(before) + squares_about_mean(after)) / weight);
    const double shared = run_allowance * run_allowance / (1 + run_allowance * run_allowance);
    return {.estimate = mean(after) - mean(before),
            .process_variance = (1 - shared) * variance * (1 / old_files + 1 / new_files),
            .run_variance = 2 * shared * variance,
            .degrees = 1 / (std::pow(1 - bound / variance, 2) / weight + 1 / degrees_of_bound)};
}

std::size_t files_short_of_enough(std::size_t files, std::size_t others) {
    return files + others >= 2 * enough_files ? 0 : enough_files - std::min(files, enough_files);
}

}  // namespace

Difference difference_of_files(Values before, Values after, bool on_gpu, double chance) {
    // Three or four processes can agree by luck, so they are believed only down to this share of the ceiling.
    constexpr double least_share_of_ceiling = 0.25;
    const double ceiling = std::log1p(process_noise_ceiling(on_gpu));
    const std::array<std::vector<double>, 2> sides{
        {{before.begin(), before.end()}, {after.begin(), after.end()}}};
    const Difference learnt =
        difference_of_runs(Replicates(sides).first(1), Replicates(sides).last(1),
                           {run_allowance, file_drift, least_share_of_ceiling * ceiling});
    const Difference assumed = assumed_difference(before, after, ceiling);
    return learnt.margin(chance) < assumed.margin(chance) ? learnt : assumed;
}

std::string files_lacking(std::size_t baseline, std::size_t candidate) {
    std::vector<std::string> parts;
    for (const auto& [more, noun] :
         {std::pair(files_short_of_enough(baseline, candidate), "more baseline file"),
          std::pair(files_short_of_enough(candidate, baseline), "more candidate file")}) {
        if (more > 0) {
            parts.push_back(show_count(static_cast<std::int64_t>(more), noun));
        }
    }
    return fmt::format("{}", fmt::join(parts, " and "));
}

std::size_t processes_in(const Side& files) {
    std::map<std::string, std::size_t> by_benchmark;
    std::size_t most = 0;
    for (const JudgedRun& file : files) {
        for (const Metric& metric : file.judgement.metrics) {
            most = std::max(most, by_benchmark[metric.rule.id] += metric.values.size());
        }
    }
    return most;
}

Finding file_noise_finding(const Side& baseline, const Side& candidate) {
    const std::size_t before = processes_in(baseline);
    const std::size_t after = processes_in(candidate);
    Finding finding{
        .id = "comparison/noise",
        .value = static_cast<double>(baseline.size() + candidate.size()),
        .unit = "files",
        .summary = fmt::format("The noise between processes was learnt from {} files, and widened by {} "
                               "times itself and {} for drift between the sides.",
                               baseline.size() + candidate.size(), run_allowance, show_percent(file_drift)),
        .details = {{"more_baseline_files", static_cast<double>(files_short_of_enough(before, after))},
                    {"more_candidate_files", static_cast<double>(files_short_of_enough(after, before))}}};
    if (const std::string lacking = files_lacking(before, after); !lacking.empty()) {
        finding.verdict = Verdict::limited;
        finding.summary = fmt::format(
            "Each file is one process, and so few cannot show how processes differ, so they are taken to "
            "differ by up to {}.",
            show_percent(process_noise_ceiling(candidate.front().manifest.device.kind == DeviceKind::gpu)));
        finding.remedy = fmt::format("Give {}.", lacking);
    }
    return finding;
}

}  // namespace tickproof
