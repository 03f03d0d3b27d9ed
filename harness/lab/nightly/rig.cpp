#include "lab/nightly/rig.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/hardware.hpp"
#include "runner/measure.hpp"
#include "suite/file_suite.hpp"
#include "suite/judge.hpp"
#include "system/interrupt.hpp"

namespace tickproof::nightly {
namespace {

PlanOptions cut_down(PlanOptions plan, const std::vector<std::string>& suites) {
    if (suites.empty()) {
        return plan;
    }
    plan.suites = suites;
    if (std::ranges::none_of(
            suites, [](const std::string& suite) { return registered<FileSuite>().contains(suite); })) {
        plan.workload.clear();
    }
    // With the same order of trials, a rerun would repeat whatever that order caused.
    if (plan.seed) {
        ++*plan.seed;
    }
    return plan;
}

}  // namespace

LocalRig::LocalRig(DeviceOptions device, PlanOptions plan)
    : device_(std::move(device)), plan_(std::move(plan)) {
    check_plan(plan_);
    catch_interrupts();
}

Offer LocalRig::survey() {
    Offer offer;
    bool layer_ignored = false;
    try {
        const Drivers drivers(device_.icd);
        const Inventory inventory = tickproof::survey(drivers);
        offer.devices = offered_devices(inventory, drivers);
        layer_ignored = !offer.devices.empty() && !inventory.ignored_layers.empty();
        choose_device(inventory, drivers, device_.device);
    } catch (const Error& error) {
        if (layer_ignored) {
            throw;
        }
        offer.failure = error;
    }
    if (device_.device.empty() && device_.icd.empty()) {
        offer.unserved = find_unused_gpus(offer.devices);
    }
    return offer;
}

Rig::Measure LocalRig::prepare(const Device& device, const std::vector<std::string>& suites) {
    const DeviceOptions place{.device = fmt::format("{}:{}", device.platform_index, device.device_index),
                              .icd = device_.icd};
    const auto prepared = std::make_shared<const PreparedRun>(prepare_run(place, cut_down(plan_, suites)));
    const Device& found = prepared->manifest.device;
    // Hours may have passed since the survey, and a card that drops out gives its place to the next.
    if (!same_hardware(found, device)) {
        throw Error("find " + device.name, fmt::format("{} has taken its place in the list", found.name),
                    "A device has come or gone during the night; the kernel's log may say why.");
    }
    return [prepared](const std::filesystem::path& folder) {
        const Run run = measure(prepared->manifest, prepared->environment(), folder);
        return JudgedRun{.source = folder, .manifest = run.manifest, .judgement = judge_run(run)};
    };
}

bool LocalRig::stopping() const {
    return interrupted();
}

}  // namespace tickproof::nightly
