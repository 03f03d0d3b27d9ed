#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/trace_command.hpp"
#include "lab/run_policy.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"

namespace tickproof {

int report_command(const std::string& folder, const PolicyOptions& policy_options,
                   const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, {});
    std::error_code absent;
    const bool in_place = output.out.empty() || std::filesystem::equivalent(output.out, folder, absent);
    const auto claim = [&] { return in_place ? std::filesystem::path(folder) : claim_folder(output.out); };
    if (const TraceFolder trace(folder); trace.exists()) {
        return report_trace(trace, claim, output, policy);
    }
    const Judgement judgement = under_policy(judge_run(load_run(folder)), policy);
    return publish(judgement, claim(), output);
}

}  // namespace tickproof
