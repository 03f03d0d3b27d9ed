#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"

namespace tickproof {

int report_command(const std::string& folder, const OutputOptions& output) {
    const Judgement judgement = judge_run(load_run(folder));
    std::error_code absent;
    const bool in_place = output.out.empty() || std::filesystem::equivalent(output.out, folder, absent);
    return publish(judgement, in_place ? std::filesystem::path(folder) : claim_folder(output.out), output);
}

}  // namespace tickproof
