#include "lab/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

#include "lab/reproduce.hpp"
#include "model/lookups.hpp"
#include "store/run_folder.hpp"
#include "verdict/file_comparison.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

// The readings that the changes of one suite share.
struct Bundle {
    std::string suite;  // empty for all
    std::ostringstream values;

    bool covers(const std::string& name) const { return suite.empty() || name == suite; }
};

void write_part_of_run(const Run& run, const Bundle& bundle, const fs::path& folder) {
    Manifest part = run.manifest;
    std::erase_if(part.plan.suites, [&](const std::string& suite) { return !bundle.covers(suite); });
    part.jobs.clear();
    std::map<int, int> new_indices;
    for (int index = 0; index < std::ssize(run.manifest.jobs); ++index) {
        if (bundle.covers(run.manifest.jobs[index].suite)) {
            new_indices[index] = static_cast<int>(part.jobs.size());
            part.jobs.push_back(run.manifest.jobs[index]);
        }
    }
    if (part.plan.suites != run.manifest.plan.suites) {
        part.notices.emplace_back("These readings were cut out of a run with more suites.");
    }
    const RunWriter writer(claim_folder(folder));
    part.trials = 0;
    for (const Trial& trial : run.trials) {
        if (new_indices.contains(trial.job)) {
            Trial renumbered = trial;
            renumbered.job = new_indices.at(trial.job);
            writer.append(renumbered);
            ++part.trials;
        }
    }
    writer.write(part);
}

void add_values(Bundle& bundle, const Metrics& metrics, const std::string& role, int run_number) {
    for (const Metric& metric : metrics) {
        const std::string& id = metric.rule.id;
        if (!bundle.covers(section_of(id))) {
            continue;
        }
        int process = 0;
        for (const double value : metric.values) {
            bundle.values << std::quoted(id, '"', '"')
                          << fmt::format(",{},{},{},{},{}\n", role, run_number, ++process, value,
                                         metric.unit);
        }
    }
}

// Each run is read again here, so that only one is ever in memory.
void write_side(const Side& side, const std::string& role, std::map<fs::path, Bundle>& bundles) {
    int number = 0;
    for (const JudgedRun& judged_run : side) {
        const Run run = load_run(judged_run.source);
        ++number;
        for (auto& [folder, bundle] : bundles) {
            if (bundle.suite.empty() || std::ranges::count(run.manifest.plan.suites, bundle.suite) > 0) {
                write_part_of_run(run, bundle, folder / role / std::to_string(number));
                add_values(bundle, judged_run.judgement.metrics, role, number);
            }
        }
    }
}

}  // namespace

void attach_evidence(Changes& changes, const ComparedRuns& runs, const Policy& policy,
                     const fs::path& folder) {
    std::map<fs::path, Bundle> bundles;
    for (Change& change : changes) {
        if (change.regressed()) {
            const std::string suite = suite_behind(change);
            change.reproduce = reproduce_command(change, runs, policy);
            change.readings = "evidence/" + (suite.empty() ? "all" : suite);
            bundles[folder / change.readings].suite = suite;
        }
    }
    if (bundles.empty()) {
        return;
    }
    write_side(runs.baseline, "baseline", bundles);
    write_side(runs.candidate, "candidate", bundles);
    for (const auto& [path, bundle] : bundles) {
        replace_file(path / "values.csv", "id,side,run,process,value,unit\n" + bundle.values.str());
    }
}

Judgement compare_with_evidence(const ComparedRuns& runs, const Policy& policy, const fs::path& folder) {
    // Another tool's files are their own evidence, and do not say how to run them again.
    const bool files = runs.design == Design::files;
    Judgement judgement = files ? compare_files(runs.baseline, runs.candidate, policy)
                                : compare(runs.baseline, runs.candidate, policy, runs.design, runs.earlier);
    judgement.notices.insert(judgement.notices.end(), runs.notices.begin(), runs.notices.end());
    if (!files) {
        attach_evidence(judgement.changes, runs, policy, folder);
    }
    return judgement;
}

}  // namespace tickproof
