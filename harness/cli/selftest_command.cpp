#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "lab/selftest.hpp"
#include "store/run_folder.hpp"

namespace tickproof {

int selftest_command(const DeviceOptions& device, const std::vector<std::string>& only,
                     const OutputOptions& output) {
    const std::vector<selftest::Plant> plants = selftest::choose_plants(only);
    const PreparedRun prepared = selftest::prepare(device);
    const std::filesystem::path folder = claim_folder(output.out);
    const auto unplantable = selftest::unplantable_kinds();
    return publish(selftest::run(prepared, plants, only.empty() ? unplantable : unplantable.first(0), folder),
                   folder, output);
}

}  // namespace tickproof
