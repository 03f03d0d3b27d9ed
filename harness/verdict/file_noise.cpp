#include "verdict/file_noise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/units.hpp"
#include "verdict/noise_model.hpp"

namespace tickproof {
namespace {

using noise_model::enough_files;

std::size_t files_short_of_enough(std::size_t files, std::size_t others) {
    return files + others >= 2 * enough_files ? 0 : enough_files - std::min(files, enough_files);
}

}  // namespace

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
        .summary = fmt::format(
            "The noise between processes was learnt from {} files, and widened for drift between the sides.",
            baseline.size() + candidate.size()),
        .details = {{"more_baseline_files", static_cast<double>(files_short_of_enough(before, after))},
                    {"more_candidate_files", static_cast<double>(files_short_of_enough(after, before))}}};
    if (const std::string lacking = files_lacking(before, after); !lacking.empty()) {
        finding.verdict = Verdict::limited;
        finding.summary = fmt::format(
            "Each file is one process, and so few cannot show how processes differ, so they are taken to "
            "differ by up to {}.",
            show_percent(candidate.front().manifest.device.kind == DeviceKind::gpu
                             ? noise_model::process_of_gpu_file
                             : noise_model::process_of_any_file));
        finding.remedy = fmt::format("Give {}.", lacking);
    }
    return finding;
}

}  // namespace tickproof
