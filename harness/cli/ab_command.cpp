#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "lab/evidence.hpp"
#include "model/device_notice.hpp"
#include "runner/measure.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "system/derived_files.hpp"
#include "verdict/rollout.hpp"

namespace tickproof {

int ab_command(const DriverPair& drivers, const PlanOptions& plan, const PolicyOptions& policy_options,
               const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    const std::array<PreparedRun, 2> sides = prepare_pair(drivers, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    const std::array folders{claim_folder(folder / "baseline"), claim_folder(folder / "candidate")};
    const Device& device = sides[0].manifest.device;
    fmt::print(stderr, "Measuring {} under driver {} and driver {}, in turns. {}\n", printable(device.name),
               printable(device.driver_version), printable(sides[1].manifest.device.driver_version),
               printable(device_notice(device)));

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
