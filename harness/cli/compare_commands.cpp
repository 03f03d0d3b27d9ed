#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "compare/evidence/evidence.hpp"
#include "compare/headline.hpp"
#include "compare/policy_file.hpp"
#include "lab/earlier_nights.hpp"
#include "model/device.hpp"
#include "runner/measure.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "system/files.hpp"
#include "tools/audit/benchmark_runs.hpp"
#include "tools/stat/comparison.hpp"
#include "tools/trace/comparison.hpp"

namespace tickproof {

int compare_command(const CompareOptions& sides, const PolicyOptions& policy_options,
                    const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    check_suite_names(sides.suites);
    if (trace::names_traces(sides.baseline) || trace::names_traces(sides.candidate)) {
        ComparedRuns traces = trace::load_traces(sides.baseline, sides.candidate);
        traces.suites = sides.suites;
        traces.upgrade = sides.upgrade;
        return publish(with_rollout_advice(trace::compare_traces(std::move(traces), policy)),
                       claim_folder(output.out), output);
    }
    if (const auto judgement =
            compare_stat_runs(sides.baseline, sides.candidate, policy, sides.suites, sides.upgrade)) {
        return publish(*judgement, claim_folder(output.out), output);
    }
    ComparedRuns runs = load_sides(sides.baseline, sides.candidate, load_benchmark_files);
    if (runs.design == Design::apart) {
        runs.earlier = earlier_nights(runs.baseline, runs.candidate, runs.notices);
    }
    runs.suites = sides.suites;
    runs.upgrade = sides.upgrade;
    const std::filesystem::path folder = claim_folder(output.out);
    return publish(
        with_rollout_advice(compare_with_evidence(runs, policy, folder, Redaction(output.include_source))),
        folder, output);
}

int ab_command(const DriverPair& drivers, const PlanOptions& plan, const PolicyOptions& policy_options,
               const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    const std::array<PreparedRun, 2> sides = prepare_pair(drivers, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    const std::array folders{claim_folder(folder / "baseline"), claim_folder(folder / "candidate")};
    const Device& device = sides[0].manifest.device;
    print_progress(fmt::format("Measuring {} under driver {} and driver {}, in turns. {}", device.name,
                               device.driver_version, sides[1].manifest.device.driver_version,
                               device_notice(device)));

    const std::array<Run, 2> measured = measure_interleaved(sides, folders);
    ComparedRuns runs{.design = Design::interleaved};
    // Both runs lie within the folder for the vendor.
    const auto side_of = [&](std::size_t side) {
        return Side{judge_for_vendor(measured.at(side), folders.at(side), Redaction(output.include_source),
                                     runs.notices, print_error_line)};
    };
    runs.baseline = side_of(0);
    runs.candidate = side_of(1);
    return publish(
        with_rollout_advice(compare_with_evidence(runs, policy, folder, Redaction(output.include_source))),
        folder, output);
}

}  // namespace tickproof
