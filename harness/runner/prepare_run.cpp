#include "runner/prepare_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>

#include "counters/counters.hpp"
#include "device/backend.hpp"
#include "model/error.hpp"
#include "runner/driver_variables.hpp"
#include "runner/probe_worker.hpp"
#include "runner/workload_jobs.hpp"
#include "suite/suite.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/nearest_names.hpp"
#include "system/time.hpp"
#include "system/topology.hpp"
#include "system/unused_gpus.hpp"
#include "workloads/user/workload_files.hpp"

namespace tickproof {
namespace {

void plan_workloads(Plan& plan, const PlanOptions& options) {
    constexpr double default_precision_time_s = 60;
    if (options.precision_percent ? options.workloads.empty() : options.precision_time_s.has_value()) {
        throw Error("use --precision", "it needs a percentage and a workload file",
                    "Give --workload FILE --precision PERCENT.");
    }
    plan.precision = options.precision_percent.value_or(0) / 100;
    plan.precision_time_s =
        options.precision_percent ? options.precision_time_s.value_or(default_precision_time_s) : 0;
    plan.versus = options.versus.empty() ? "" : std::filesystem::absolute(options.versus);
    for (const std::string& path : options.workloads) {
        if (path.empty()) {
            throw Error("use --workload", "the name is empty", "Name a workload file, or a folder of them.");
        }
        plan.workloads.push_back(std::filesystem::absolute(path));
    }
}

bool has_workload_under(const std::string& api, const PlanOptions& plan) {
    return std::ranges::any_of(
        user::list_workload_files(plan.workloads, plan.versus),
        [&](const user::WorkloadFile& file) { return user::applies_under(file, api == cuda_api); });
}

// The one that the plan leaves no choice but to use, if any.
std::string needed_api(const PlanOptions& plan) {
    if (!plan.workloads.empty() && !has_workload_under(opencl_api, plan)) {
        return cuda_api;
    }
    const bool opencl_only =
        plan.workloads.empty() ? !plan_under(cuda_api, plan) : !has_workload_under(cuda_api, plan);
    return opencl_only ? backend_of("").api : "";
}

bool is_skipped(const PlanOptions& plan, const std::string& suite) {
    return std::ranges::count(plan.skipped_suites, suite) > 0;
}

bool names_its_work(const PlanOptions& plan) {
    return !plan.suites.empty() || !plan.workloads.empty();
}

// To skip the suite that times the user's kernels is to leave out their files.
PlanOptions without_skipped(PlanOptions plan) {
    std::erase_if(plan.suites, [&](const std::string& suite) { return is_skipped(plan, suite); });
    const bool skips_files = std::ranges::any_of(plan.skipped_suites, [](const std::string& suite) {
        return registered<FileSuite>().contains(suite);
    });
    return skips_files ? without_workloads(plan) : plan;
}

// Those that run when none is named.
std::vector<std::string> default_suites(const PlanOptions& plan) {
    std::vector<std::string> names;
    for (const Suite* suite : all_suites()) {
        if (!registered<FileSuite>().contains(suite->name) && !is_skipped(plan, suite->name)) {
            names.push_back(suite->name);
        }
    }
    return names;
}

// Throws Error for an unknown suite, and when none is left.
PlanOptions checked_selection(const PlanOptions& asked) {
    check_suite_names(asked.suites);
    check_suite_names(asked.skipped_suites);
    PlanOptions plan = without_skipped(asked);
    if (names_its_work(asked) ? !names_its_work(plan) : default_suites(plan).empty()) {
        throw Error("plan the run", "every suite that would run is skipped", "Skip fewer suites.");
    }
    return plan;
}

// The options are those that checked_selection() gave.
Plan plan_from(const PlanOptions& options) {
    const Profile& profile = find_profile(options.profile);
    Plan plan{.profile = profile.name,
              .suites_named = names_its_work(options),
              .events = named_events(options.events),
              .seed = options.seed.value_or(std::random_device()()),
              .deadline_s = options.deadline_s.value_or(profile.deadline_s)};
    constexpr double longest_deadline_s = 1e6;
    if (!(plan.deadline_s > 0 && plan.deadline_s <= longest_deadline_s)) {
        throw Error(fmt::format("use --deadline {}", plan.deadline_s), "it is out of range",
                    "Give a number of seconds above 0 and up to a million.");
    }
    plan_workloads(plan, options);
    if (!plan.suites_named) {
        plan.suites = default_suites(options);
        return plan;
    }
    for (const Suite* suite : all_suites()) {
        const bool named = std::ranges::count(options.suites, suite->name) > 0;
        const bool needs_file = registered<FileSuite>().contains(suite->name);
        if (named && needs_file && options.workloads.empty()) {
            throw Error("run the suite " + suite->name, "it needs a file", "Give one with --workload.");
        }
        if (needs_file ? !options.workloads.empty() : named) {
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
    if (!left_out.empty() && (manifest.plan.suites_named || left_out.size() == suites.size())) {
        const Suite& first = find_suite(left_out.front());
        throw Error(fmt::format("run the suite {} under CUDA", first.name), first.not_under_cuda,
                    "Use --api opencl.");
    }
    suites.erase(left_out.begin(), left_out.end());
}

// With `twin`, the device is that hardware, whatever this driver calls it.
PreparedRun prepare_side(const DeviceOptions& device, const PlanOptions& asked, Environment variables,
                         const std::optional<Device>& twin) {
    const PlanOptions plan = checked_selection(asked);
    Manifest manifest{.version = TICKPROOF_VERSION,
                      .started = utc_text(std::time(nullptr)),
                      .plan = plan_from(plan),
                      .machine = describe_machine()};
    record_driver_variables(manifest.machine, variables);
    check_plan(plan);
    catch_interrupts();
    DeviceOptions wanted = device;
    if (wanted.api.empty() && wanted.driver.empty()) {
        wanted.api = needed_api(plan);
    }
    std::unique_ptr<const ScratchFolder> compiled;
    if (has_workload_under(cuda_api, plan)) {
        compiled = std::make_unique<ScratchFolder>();
        variables[compiled_folder_variable] = compiled->path();
    }
    auto [drivers, inventory] = survey_offer(wanted, variables);
    manifest.device =
        twin ? choose_twin(inventory, *drivers, *twin) : choose_device(inventory, *drivers, device.device);
    manifest.loader = inventory.loader;
    manifest.topology = read_topology(manifest.device);
    keep_suites_of_api(manifest);
    if (!plan.skipped_suites.empty()) {
        manifest.notices.push_back(
            fmt::format("Suites skipped on request: {}.", fmt::join(plan.skipped_suites, ", ")));
    }
    if (is_cuda(manifest.device) && wanted.api.empty() && device.driver.empty()) {
        manifest.notices.emplace_back("OpenCL does not offer this GPU, so it was measured under CUDA.");
    }
    if (manifest.device.kind != DeviceKind::gpu && device.device.empty() && device.driver.empty()) {
        for (const UnusedGpu& gpu : find_unused_gpus(inventory.devices)) {
            manifest.notices.push_back(fmt::format("{} {}", gpu.description, gpu.remedy));
        }
    }
    ProbeWorker probe_worker(inventory, *drivers, manifest.device);
    manifest.topology.interrupt_cpus = probe_worker.interrupt_cpus();
    add_workload_jobs(manifest, user::list_workload_files(plan.workloads, plan.versus), probe_worker);
    manifest.libraries = probe_worker.identify_libraries();
    return {std::move(manifest), std::move(drivers), std::move(compiled), probe_worker.cache_was_empty()};
}

}  // namespace

void check_suite_names(const std::vector<std::string>& names) {
    std::vector<std::string> known;
    std::ranges::transform(all_suites(), std::back_inserter(known), &Suite::name);
    for (const std::string& name : names) {
        if (std::ranges::count(known, name) == 0) {
            throw Error(fmt::format("use the suite \"{}\"", name), "there is no such suite",
                        did_you_mean(name, known) + " `tickproof list` shows them all.");
        }
    }
}

void check_plan(const PlanOptions& asked) {
    const PlanOptions plan = checked_selection(asked);
    plan_from(plan);
    for (const user::WorkloadFile& file : user::list_workload_files(plan.workloads, plan.versus)) {
        if (!file.one_of_many) {
            user::read_workload_file(file, !user::applies_under(file, false));
        }
    }
}

PlanOptions without_workloads(PlanOptions plan) {
    std::erase_if(plan.suites,
                  [](const std::string& suite) { return registered<FileSuite>().contains(suite); });
    plan.workloads.clear();
    plan.versus.clear();
    plan.precision_percent = plan.precision_time_s = std::nullopt;
    return plan;
}

std::optional<PlanOptions> plan_under(const std::string& api, PlanOptions plan) {
    const auto applies = [&](const std::string& suite) { return applies_under(api, suite); };
    if (!names_its_work(plan)) {
        return std::ranges::any_of(default_suites(plan), applies) ? std::optional(plan) : std::nullopt;
    }
    plan = without_skipped(plan);
    std::erase_if(plan.suites, std::not_fn(applies));
    if (!plan.workloads.empty() && !has_workload_under(api, plan)) {
        plan = without_workloads(plan);
    }
    return names_its_work(plan) ? std::optional(plan) : std::nullopt;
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
