#include "lab/selftest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "lab/selftest_findings.hpp"
#include "model/phrases.hpp"
#include "runner/measure.hpp"
#include "runner/worker_process.hpp"
#include "store/findings_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "suite/run_facts.hpp"
#include "system/data_folder.hpp"
#include "system/interrupt.hpp"

namespace tickproof::selftest {
namespace {

constexpr const char* fault_variable = "TICKPROOF_FAULT";

void keep_cases_of(const RunRequest& request, std::vector<Job>& jobs) {
    std::erase_if(jobs, [&](const Job& job) {
        return std::ranges::none_of(request.bed->cases,
                                    [&](const std::string& start) { return job.name.starts_with(start); });
    });
    for (Job& job : jobs) {
        // A case that the suite runs once only calibrates.
        job.processes = job.processes == 1 ? 1 : request.processes;
    }
}

// Throws Interrupted, after storing what was measured.
JudgedRun run_request(const PreparedRun& prepared, const RunRequest& request, std::uint64_t seed,
                      const std::filesystem::path& parent) {
    Manifest manifest = prepared.manifest;
    manifest.plan.suites = {request.bed->suite};
    manifest.plan.seed = seed;
    manifest.plan.deadline_s = request.deadline_s.value_or(manifest.plan.deadline_s);
    manifest.notices.push_back(
        fmt::format("A self-test ran part of this suite with {}='{}'.", fault_variable, request.spec));
    Environment environment = prepared.environment();
    environment[fault_variable] = request.spec;

    const std::filesystem::path folder = claim_folder(parent / request.folder);
    const Run run = measure(manifest, environment, folder, Display::nothing,
                            [&](std::vector<Job>& jobs) { keep_cases_of(request, jobs); });
    JudgedRun judged{request.folder, run.manifest, judge_run(run)};
    replace_file(folder / "findings.json", findings_text(judged.judgement));
    if (interrupted()) {
        throw Interrupted{};
    }
    return judged;
}

}  // namespace

PreparedRun prepare(const DeviceOptions& device) {
    // The first in the list lies next to the driver, which is where a driver's fault belongs.
    std::string layers = find_fault_layer();
    if (const char* own = std::getenv("OPENCL_LAYERS"); own != nullptr && *own != '\0') {
        layers += fmt::format(":{}", own);
    }
    return prepare_run(device, {}, {{"OPENCL_LAYERS", layers}, {fault_variable, ""}});
}

Judgement run(const PreparedRun& prepared, std::span<const Plant> plants,
              std::span<const Unplantable> unplantable, const std::filesystem::path& folder) {
    const Manifest& manifest = prepared.manifest;
    std::uint64_t seed = manifest.plan.seed;
    Planter planter(
        [&](const RunRequest& request) { return run_request(prepared, request, seed++, folder); });
    std::vector<Attempt> attempts;
    try {
        for (const Plant& plant : plants) {
            fmt::print(stderr, "[{}/{}] Planting {}\n", attempts.size() + 1, plants.size(), plant.what);
            attempts.push_back(planter.attempt(plant));
        }
    } catch (const Interrupted&) {
        for (const Plant& plant : plants.subspan(attempts.size())) {
            attempts.push_back({.plant = plant, .account = "The self-test was interrupted."});
        }
    }

    Judgement judgement = judge_attempts(attempts, planter.controls(), unplantable);
    judgement.title = "Self-test on " + title_of(manifest.device);
    Run whole{.manifest = manifest};
    whole.manifest.complete = true;
    judgement.notices = run_notices(whole);
    if (!judgement.complete) {
        judgement.notices.emplace_back("The self-test was interrupted.");
    }
    // The first table describes a single run.
    judgement.facts = run_facts(whole);
    judgement.facts.front() = {"Self-test", {{"Started", manifest.started}, {"tickproof", manifest.version}}};
    return judgement;
}

}  // namespace tickproof::selftest
