#include "runner/prepare_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "counters/counters.hpp"
#include "device/backend.hpp"
#include "model/error.hpp"
#include "runner/driver_variables.hpp"
#include "runner/probe_worker.hpp"
#include "suite/suite.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/time.hpp"
#include "system/topology.hpp"
#include "system/unused_gpus.hpp"
#include "workloads/user/description.hpp"

namespace tickproof {
namespace {

Plan plan_from(const PlanOptions& options) {
    const Profile& profile = find_profile(options.profile);
    Plan plan{.profile = profile.name,
              .suites_named = !options.suites.empty() || !options.workload.empty(),
              .events = named_events(options.events),
              .seed = options.seed.value_or(std::random_device()()),
              .deadline_s = options.deadline_s.value_or(profile.deadline_s)};
    constexpr double longest_deadline_s = 1e6;
    if (!(plan.deadline_s > 0 && plan.deadline_s <= longest_deadline_s)) {
        throw Error(fmt::format("use --deadline {}", plan.deadline_s), "it is out of range",
                    "Give a number of seconds above 0 and up to a million.");
    }
    std::ranges::for_each(options.suites, find_suite);
    for (const Suite* suite : all_suites()) {
        const bool named = std::ranges::count(options.suites, suite->name) > 0;
        const bool needs_file = registered<FileSuite>().contains(suite->name);
        if (named && needs_file && options.workload.empty()) {
            throw Error("run the suite " + suite->name, "it needs a file", "Give one with --workload.");
        }
        if (needs_file ? !options.workload.empty() : named || !plan.suites_named) {
            plan.suites.push_back(suite->name);
        }
    }
    return plan;
}

bool applies_under(const std::string& api, const std::string& suite) {
    return api != cuda_api || !find_suite(suite).opencl_only;
}

void keep_suites_of_api(Manifest& manifest) {
    std::vector<std::string>& suites = manifest.plan.suites;
    const auto left_out = std::ranges::stable_partition(
        suites, [&](const std::string& suite) { return applies_under(manifest.device.api, suite); });
    if (manifest.plan.suites_named && !left_out.empty()) {
        const Suite& first = find_suite(left_out.front());
        throw Error(fmt::format("run the suite {} under CUDA", first.name), first.not_under_cuda,
                    "Use --api opencl.");
    }
    suites.erase(left_out.begin(), left_out.end());
}

// With `twin`, the device is that hardware, whatever this driver calls it.
PreparedRun prepare_side(const DeviceOptions& device, const PlanOptions& plan, const Environment& variables,
                         const std::optional<Device>& twin) {
    Manifest manifest{.version = TICKPROOF_VERSION,
                      .started = utc_text(std::time(nullptr)),
                      .plan = plan_from(plan),
                      .machine = describe_machine()};
    record_driver_variables(manifest.machine, variables);
    const std::optional<Job> described =
        plan.workload.empty() ? std::nullopt : std::optional(user::read_workload_file(plan.workload));
    catch_interrupts();
    DeviceOptions wanted = device;
    if (wanted.api.empty() && wanted.driver.empty() && !plan_under(cuda_api, plan)) {
        wanted.api = backend_of("").api;
    }
    auto [drivers, inventory] = survey_offer(wanted, variables);
    manifest.device =
        twin ? choose_twin(inventory, *drivers, *twin) : choose_device(inventory, *drivers, device.device);
    manifest.loader = inventory.loader;
    manifest.topology = read_topology(manifest.device);
    keep_suites_of_api(manifest);
    if (is_cuda(manifest.device) && device.api.empty() && device.driver.empty()) {
        manifest.notices.emplace_back("OpenCL does not offer this GPU, so it was measured under CUDA.");
    }
    if (manifest.device.kind != DeviceKind::gpu && device.device.empty() && device.driver.empty()) {
        for (const UnusedGpu& gpu : find_unused_gpus(inventory.devices)) {
            manifest.notices.push_back(fmt::format("{} {}", gpu.description, gpu.remedy));
        }
    }
    ProbeWorker probe_worker(inventory, *drivers, manifest.device);
    if (described) {
        add_workload_file(manifest, *described, probe_worker);
    }
    manifest.libraries = probe_worker.identify_libraries();
    return {std::move(manifest), std::move(drivers)};
}

}  // namespace

void check_plan(const PlanOptions& plan) {
    plan_from(plan);
    if (!plan.workload.empty()) {
        user::read_workload_file(plan.workload);
    }
}

std::optional<PlanOptions> plan_under(const std::string& api, PlanOptions plan) {
    const bool named = !plan.suites.empty() || !plan.workload.empty();
    std::erase_if(plan.suites, [&](const std::string& suite) { return !applies_under(api, suite); });
    if (api == cuda_api) {
        plan.workload.clear();
    }
    return named && plan.suites.empty() && plan.workload.empty() ? std::nullopt : std::optional(plan);
}

PreparedRun prepare_run(const DeviceOptions& device, const PlanOptions& plan, const Environment& variables) {
    return prepare_side(device, plan, variables, std::nullopt);
}

std::array<PreparedRun, 2> prepare_pair(const DriverPair& drivers, const PlanOptions& plan) {
    if (drivers.baseline.empty() || drivers.candidate.empty()) {
        throw Error("alternate two drivers", "the name of one is empty",
                    "Give each as a library, an .icd file or a folder.");
    }
    PreparedRun baseline = prepare_run({drivers.device, drivers.baseline, drivers.api}, plan);
    const Device& device = baseline.manifest.device;
    PreparedRun candidate = prepare_side({.driver = drivers.candidate, .api = device.api}, plan, {}, device);
    return {std::move(baseline), std::move(candidate)};
}

}  // namespace tickproof
