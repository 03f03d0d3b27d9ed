#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "lab/evidence.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "suite/suite.hpp"
#include "verdict/rollout.hpp"

namespace tickproof {

int compare_command(const CompareOptions& sides, const PolicyOptions& policy_options,
                    const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    std::ranges::for_each(sides.suites, find_suite);
    ComparedRuns runs = load_sides(sides.baseline, sides.candidate);
    runs.suites = sides.suites;
    runs.upgrade = sides.upgrade;
    const std::filesystem::path folder = claim_folder(output.out);
    return publish(
        with_rollout_advice(compare_with_evidence(runs, policy, folder, Redaction(output.include_source))),
        folder, output);
}

}  // namespace tickproof
