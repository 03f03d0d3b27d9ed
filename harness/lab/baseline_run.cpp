#include "lab/baseline_run.hpp"

#include <algorithm>

#include "compare/circumstances.hpp"
#include "compare/disturbances.hpp"
#include "compare/evidence/evidence.hpp"
#include "compare/evidence/reproduce.hpp"
#include "lab/earlier_nights.hpp"
#include "runner/measure.hpp"
#include "runner/worker_process.hpp"
#include "runs/run_folder.hpp"
#include "system/interrupt.hpp"

namespace tickproof {
namespace {

ComparedRuns read_baseline(const BaselineOptions& options, const PlanOptions& plan) {
    ComparedRuns runs{.suites = plan.suites, .upgrade = options.upgrade};
    runs.baseline = load_baseline(options.paths, runs.notices);
    return runs;
}

DeviceOptions device_like(DeviceOptions device, const Side& runs, const Device& baseline) {
    device.api = device.api.empty() ? baseline.api : device.api;
    require_one_api(runs, device.api);
    if (device.device.empty()) {
        device.device = baseline.kind == DeviceKind::cpu ? "cpu" : device_word(baseline);
    }
    return device;
}

PlanOptions plan_like(PlanOptions plan, const Side& baseline, const Manifest& model) {
    if (plan.suites.empty()) {
        std::ranges::copy(suites_of(baseline), std::back_inserter(plan.suites));
    }
    if (plan.workloads.empty() && runs_workloads(plan.suites)) {
        plan.workloads = model.plan.workloads;
        plan.versus = plan.versus.empty() ? model.plan.versus : plan.versus;
    }
    if (!plan.workloads.empty() && !plan.precision_percent && model.plan.precision > 0) {
        plan.precision_percent = 100 * model.plan.precision;
        plan.precision_time_s = plan.precision_time_s.value_or(model.plan.precision_time_s);
    }
    plan.profile = plan.profile.empty() ? model.plan.profile : plan.profile;
    plan.events = plan.events.empty() ? model.plan.events : plan.events;
    plan.seed = plan.seed.value_or(model.plan.seed);
    return plan;
}

}  // namespace

BaselineRun::BaselineRun(const BaselineOptions& options, DeviceOptions device, PlanOptions plan)
    : time_limit_s_(options.time_limit_s),
      runs_(read_baseline(options, plan)),
      model_(load_run(model_run(runs_.baseline).source)),
      device_(device_like(std::move(device), runs_.baseline, model_.manifest.device)),
      plan_(plan_like(std::move(plan), runs_.baseline, model_.manifest)),
      first_(prepare_run(device_, plan_)) {
    // A suite that measures nothing on either side is no reason to doubt, unless the user named it.
    first_.manifest.plan.suites_named = !runs_.suites.empty() || model_.manifest.plan.suites_named;
}

Judgement BaselineRun::measure_and_compare(const Policy& policy, const std::filesystem::path& folder,
                                           const Redaction& redaction, const Log& log) {
    const auto measure_into = [&](const PreparedRun& prepared, const std::filesystem::path& own) {
        const Run run = measure_like(model_, prepared, claim_folder(own));
        return judge_for_vendor(run, own, redaction, runs_.notices, log);
    };
    const auto remeasure = [&](const std::vector<std::string>& suites) {
        if (interrupted()) {
            throw Interrupted{};
        }
        const std::size_t number = runs_.candidate.size();
        return measure_into(prepare_run(device_, rerun_plan(plan_, suites, number)),
                            folder / "reruns" / std::to_string(number));
    };
    if (std::ranges::all_of(runs_.baseline, was_busy)) {
        log("The machine was busy during the baseline, so this can fail but may be unable to pass. To mend "
            "that, record a new baseline on an idle machine.");
    }
    runs_.candidate = {measure_into(first_, folder / "candidate")};
    runs_.earlier = earlier_nights(runs_.baseline, runs_.candidate, runs_.notices);
    Judgement verdict = compare_until_decided(
        runs_, policy, time_limit_s_, remeasure, [](Judgement& /*so_far*/) {}, print_progress);
    attach_evidence(verdict, runs_, policy, folder, redaction);
    return verdict;
}

}  // namespace tickproof
