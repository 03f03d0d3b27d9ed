#include "lab/nightly/machine_under_test.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/evidence/reproducer/reproducer.hpp"
#include "compare/until_decided.hpp"
#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "runner/measure.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "system/interrupt.hpp"

namespace tickproof::nightly {
namespace {

// The API's devices would be neither run nor missed, and the night could pass without them.
void refuse_skipping_a_whole_api(const PlanOptions& plan) {
    PlanOptions unskipped = plan;
    unskipped.skipped_suites.clear();
    for (const auto& [api, other] : {std::pair(opencl_api, cuda_api), std::pair(cuda_api, opencl_api)}) {
        if (plan_under(api, unskipped) && !plan_under(api, plan)) {
            throw Error("plan the night", "every suite that runs under " + api_title(api) + " is skipped",
                        fmt::format("Skip fewer, or give --api {}.", other));
        }
    }
}

}  // namespace

LocalMachine::LocalMachine(DeviceOptions device, PlanOptions plan)
    : device_(std::move(device)), plan_(std::move(plan)) {
    check_plan(plan_);
    if (!device_.driver.empty() && device_.api.empty()) {
        device_.api = api_of_driver(device_.driver);
    }
    if (device_.api.empty()) {
        refuse_skipping_a_whole_api(plan_);
    }
    opencl_ = device_.api.empty() ? plan_under(opencl_api, plan_).has_value() : device_.api != cuda_api;
    cuda_ = device_.api == cuda_api || (device_.api.empty() && plan_under(cuda_api, plan_));
    catch_interrupts();
}

std::optional<Error> LocalMachine::survey_api(const std::string& api, std::vector<Device>& devices) const {
    bool layer_ignored = false;
    try {
        const Drivers drivers(device_.driver, {}, api);
        const Inventory inventory = tickproof::survey(drivers);
        const std::vector<Device> offered = offered_devices(inventory, drivers);
        devices.insert(devices.end(), offered.begin(), offered.end());
        layer_ignored = !offered.empty() && !inventory.ignored_layers.empty();
        choose_device(inventory, drivers, device_.device);
    } catch (const Error& error) {
        if (layer_ignored) {
            throw;
        }
        return error;
    }
    return std::nullopt;
}

DeviceSurvey LocalMachine::survey() {
    DeviceSurvey offer;
    if (opencl_) {
        offer.failure = survey_api(device_.api, offer.devices);
    }
    if (cuda_) {
        offer.cuda_failure = survey_api(cuda_api, offer.devices);
    }
    if (device_.device.empty() && device_.driver.empty() && opencl_) {
        offer.unserved = find_unused_gpus(offer.devices);
    }
    return offer;
}

MachineUnderTest::Measure LocalMachine::prepare(const Device& device, const Side& baseline,
                                                const std::vector<std::string>& suites, std::size_t rerun) {
    const DeviceOptions place{place_of(device), device_.driver, device.api};
    const auto model =
        std::make_shared<const Run>(baseline.empty() ? Run{} : load_run(model_run(baseline).source));
    PlanOptions plan = plan_under(device.api, plan_).value_or(plan_);
    if (!baseline.empty() && !plan.seed) {
        plan.seed = model->manifest.plan.seed;
    }
    const auto prepared = std::make_shared<const PreparedRun>(
        prepare_run(place, rerun == 0 ? plan : rerun_plan(plan, suites, rerun)));
    const Device& found = prepared->manifest.device;
    // Hours may have passed since the survey, and a card that drops out gives its place to the next.
    if (!same_hardware(found, device)) {
        throw Error("find " + device.name, fmt::format("{} has taken its place in the list", found.name),
                    "A device has come or gone during the night; the kernel's log may say why.");
    }
    return [prepared, model](const std::filesystem::path& folder) {
        const Run run = measure_like(*model, *prepared, folder);
        return JudgedRun{
            .source = folder, .manifest = run.manifest, .judgement = with_reproducers(judge_run(run), run)};
    };
}

JudgedRun LocalMachine::judge_again(const JudgedRun& summary) const {
    std::vector<std::string> notices;
    return load_judged_runs(summary.source, notices).front();
}

bool LocalMachine::stopping() const {
    return interrupted();
}

}  // namespace tickproof::nightly
