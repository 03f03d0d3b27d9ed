#include "compare/evidence/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

#include "compare/evidence/home_paths.hpp"
#include "compare/evidence/reproduce.hpp"
#include "compare/evidence/reproducer/reproducer.hpp"
#include "model/error.hpp"
#include "model/finding.hpp"
#include "runs/export/exports.hpp"
#include "runs/findings_file.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/records.hpp"
#include "runs/run_folder.hpp"
#include "system/files.hpp"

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
void write_side(const Side& side, const std::string& role, const Redaction& redaction,
                std::map<fs::path, Bundle>& bundles) {
    int number = 0;
    for (const JudgedRun& judged_run : side) {
        Run run = load_run(judged_run.source);
        redaction.apply(run);
        ++number;
        for (auto& [folder, bundle] : bundles) {
            if (bundle.suite.empty() || std::ranges::count(run.manifest.plan.suites, bundle.suite) > 0) {
                write_part_of_run(run, bundle, folder / role / std::to_string(number));
                add_values(bundle, judged_run.judgement.metrics, role, number);
                add_values(bundle, judged_run.judgement.case_metrics, role, number);
            }
        }
    }
}

std::string trials_text(const Run& run) {
    std::string text;
    for (const Trial& trial : run.trials) {
        text += to_line(trial);
    }
    return text;
}

void redact_stored_run(Run run, const Redaction& redaction, const fs::path& folder) {
    const std::string trials = trials_text(run);
    redaction.apply(run);
    replace_file(folder / "manifest.json", manifest_text(run.manifest));
    if (const std::string redacted = trials_text(run); redacted != trials) {
        replace_file(folder / "trials.jsonl", redacted);
    }
}

}  // namespace

void describe_evidence(Judgement& verdict, const ComparedRuns& runs, const Policy& policy,
                       Redaction& redaction) {
    // Another tool's files are their own evidence, and do not say how to run them again.
    if (runs.design == Design::files) {
        return;
    }
    for (const Side* side : {&runs.baseline, &runs.candidate}) {
        for (const JudgedRun& run : *side) {
            redaction.learn(run.manifest);
        }
    }
    for (Change& change : verdict.changes) {
        if (change.regressed()) {
            const std::string suite = suite_behind(change);
            change.reproduce = reproduce_command(change, runs, policy);
            change.readings = "evidence/" + (suite.empty() ? "all" : suite);
        }
    }
    verdict.sections.emplace_back("evidence", "What does this folder hold?");
    Finding contents = redaction.contents();
    if (std::ranges::any_of(verdict.findings,
                            [](const Finding& finding) { return finding.reproducer.has_value(); })) {
        std::get<Table>(contents.figures.front().body)
            .rows.push_back({"Stand-alone programs that show the wrong answers",
                             "Included, with only tickproof's own kernels"});
    }
    verdict.answers.push_back({"evidence", contents.summary});
    verdict.findings.push_back(std::move(contents));
}

void write_evidence(Judgement& verdict, const ComparedRuns& runs, const Redaction& redaction,
                    const fs::path& folder) {
    std::map<fs::path, Bundle> bundles;
    for (const Change& change : verdict.changes) {
        if (!change.readings.empty()) {
            bundles[folder / change.readings].suite = suite_behind(change);
        }
    }
    if (bundles.empty()) {
        return;
    }
    try_to_write([&](const std::string& cause) { withdraw_evidence(verdict, folder, cause); },
                 [&] {
                     write_side(runs.baseline, "baseline", redaction, bundles);
                     write_side(runs.candidate, "candidate", redaction, bundles);
                     for (const auto& [path, bundle] : bundles) {
                         replace_file(path / "values.csv",
                                      "id,side,run,process,value,unit\n" + bundle.values.str());
                     }
                 });
}

void withdraw_evidence(Judgement& verdict, const fs::path& folder, const std::string& cause) {
    for (Change& change : verdict.changes) {
        if (!change.readings.empty()) {
            std::error_code forbidden;
            fs::remove_all(folder / *fs::path(change.readings).begin(), forbidden);
            change.readings.clear();
        }
    }
    verdict.notices.push_back("The verdict stands, but has no copy of its readings: " + without_home(cause));
}

void write_verdict(Judgement& verdict, const fs::path& folder) {
    try {
        replace_file(folder / "findings.json", findings_text(verdict));
    } catch (const Error& error) {
        if (std::ranges::all_of(verdict.changes, &std::string::empty, &Change::readings)) {
            throw;
        }
        withdraw_evidence(verdict, folder, error.in_full());
        replace_file(folder / "findings.json", findings_text(verdict));
    }
    for (const Figure* figure : figures_with_sheets(verdict.findings)) {
        replace_file(folder / (figure->name + ".csv"), sheet_text(std::get<Table>(figure->body).sheet));
    }
    write_reproducers(verdict.findings, folder);
}

JudgedRun judge_for_vendor(const Run& run, const fs::path& folder, Redaction redaction,
                           std::vector<std::string>& notices, const Log& log) {
    redaction.learn(run.manifest);
    try_to_write(
        [&](const std::string& cause) {
            notices.push_back(
                fmt::format("Do not send {}, which may hold private text: {}", folder.string(), cause));
        },
        [&] { redact_stored_run(run, redaction, folder); });
    JudgedRun judged{
        .source = folder, .manifest = run.manifest, .judgement = with_reproducers(judge_run(run), run)};
    try_to_write(log, [&] {
        Judgement shown = judged.judgement;
        redaction.apply(shown);
        write_verdict(shown, folder);
    });
    return judged;
}

void attach_evidence(Judgement& verdict, const ComparedRuns& runs, const Policy& policy,
                     const fs::path& folder, Redaction redaction) {
    describe_evidence(verdict, runs, policy, redaction);
    write_evidence(verdict, runs, redaction, folder);
    redaction.apply(verdict);
}

Judgement compare_with_evidence(const ComparedRuns& runs, const Policy& policy, const fs::path& folder,
                                Redaction redaction) {
    Judgement judgement = compare_runs(runs, policy);
    attach_evidence(judgement, runs, policy, folder, std::move(redaction));
    return judgement;
}

}  // namespace tickproof
