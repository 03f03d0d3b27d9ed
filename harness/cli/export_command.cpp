#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "lab/run_policy.hpp"
#include "model/error.hpp"
#include "model/lookups.hpp"
#include "store/export/export_target.hpp"
#include "store/export/exports.hpp"
#include "store/findings_file.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "system/utc.hpp"

namespace tickproof {
namespace {

LabelledJudgement label_run(const Run& run) {
    LabelledJudgement labelled{.judgement = judge_run(run), .started = parse_utc(run.manifest.started)};
    labelled.labels = {{"host", machine_fact(run.manifest, "hostname")},
                       {"device", labelled.judgement.title},
                       {"pci", run.manifest.device.pci_address}};
    return labelled;
}

// Findings hold no time of their own, so it is the file's.
LabelledJudgement label_findings(const std::filesystem::path& file) {
    LabelledJudgement labelled{.judgement = load_findings(file)};
    labelled.labels = {{"host", ""}, {"device", labelled.judgement.title}, {"pci", ""}};
    if (struct stat status{}; stat(file.c_str(), &status) == 0) {
        labelled.started = status.st_mtime;
    }
    return labelled;
}

LabelledJudgement load_for_export(const std::filesystem::path& path) {
    std::error_code absent;
    if (is_regular_file(path, absent)) {
        return label_findings(path);
    }
    if (!exists(path / "trials.jsonl", absent) && exists(path / "findings.json", absent)) {
        return label_findings(path / "findings.json");
    }
    return label_run(load_run(path));
}

std::string export_text(const LabelledJudgement& run, const std::string& format) {
    if (format == "google-benchmark") {
        return google_benchmark_text(run);
    }
    const std::map<std::string, decltype(&csv_text)> writers{
        {"csv", csv_text}, {"junit", junit_text}, {"prometheus", prometheus_text}};
    return writers.at(format)({&run, 1});
}

}  // namespace

int export_command(const ExportOptions& options, const PolicyOptions& policy_options) {
    const Policy policy = read_policy(policy_options.file, {});
    LabelledJudgement run = load_for_export(options.run);
    if (!policy.source.empty()) {
        if (!run.judgement.changes.empty()) {
            throw Error("apply a policy to " + options.run,
                        "it is a comparison, whose policy is already applied",
                        "Give --policy to the command that compares.");
        }
        run.judgement = under_policy(std::move(run.judgement), policy);
    }
    const std::string text = export_text(run, options.format);
    if (!options.out.empty()) {
        replace_file(export_target(options.out), text);
    } else if (!write_all(STDOUT_FILENO, text)) {
        throw Error("write the export", last_error(), "Check where standard output leads.");
    }
    return 0;
}

}  // namespace tickproof
