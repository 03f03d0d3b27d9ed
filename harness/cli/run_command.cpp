#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "lab/run_policy.hpp"
#include "model/device_notice.hpp"
#include "runner/measure.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "verdict/rollout.hpp"

namespace tickproof {

namespace {

void announce(const Device& device) {
    fmt::print(stderr, "Measuring {}. {}\n", printable(device.name), printable(device_notice(device)));
}

}  // namespace

int run_command(const DeviceOptions& device, const PlanOptions& plan, const BaselineOptions& baseline,
                const PolicyOptions& policy_options, const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    if (!baseline.paths.empty()) {
        BaselineRun run(baseline, device, plan);
        const std::filesystem::path folder = claim_folder(output.out);
        announce(run.device());
        return publish(with_rollout_advice(run.measure_and_compare(
                           policy, folder, Redaction(output.include_source), print_error_line)),
                       folder, output);
    }
    const PreparedRun prepared = prepare_run(device, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    announce(prepared.manifest.device);
    const Run run = measure(prepared.manifest, prepared.environment(), folder);
    Publisher publisher(folder, output);
    return publisher.publish(under_policy(judge_run(run), policy));
}

}  // namespace tickproof
