#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "model/device_notice.hpp"
#include "runner/measure.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"

namespace tickproof {

int run_command(const DeviceOptions& device, const PlanOptions& plan, const OutputOptions& output) {
    const PreparedRun prepared = prepare_run(device, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    fmt::print(stderr, "Measuring {}. {}\n", printable(prepared.manifest.device.name),
               printable(device_notice(prepared.manifest.device)));
    const Run run = measure(prepared.manifest, prepared.environment(), folder);
    Publisher publisher(folder, output);
    return publisher.publish(judge_run(run));
}

}  // namespace tickproof
