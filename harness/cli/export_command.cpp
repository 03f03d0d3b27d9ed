#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "model/error.hpp"
#include "store/export/exports.hpp"
#include "store/findings_file.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "system/utc.hpp"

namespace tickproof {
namespace {

LabelledJudgement label_run(const Run& run) {
    LabelledJudgement labelled{.judgement = judge_run(run), .started = parse_utc(run.manifest.started)};
    const auto host = run.manifest.machine.find("hostname");
    labelled.labels = {{"host", host == run.manifest.machine.end() ? "" : host->second},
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

// The file is replaced by renaming, which must not hit a link, a device or what a run is made of.
std::filesystem::path export_target(const std::string& out) {
    constexpr std::array<std::string_view, 3> run_files{"manifest.json", "trials.jsonl", "findings.json"};
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(out, failure);
    if (!exists(status)) {
        const std::filesystem::path folder = std::filesystem::absolute(out).parent_path();
        if (!is_directory(folder, failure)) {
            throw Error("write " + out, "there is no folder " + folder.string(), "Create it first.");
        }
        return out;
    }
    if (!is_regular_file(status)) {
        throw Error("write " + out, "it is not a plain file",
                    "Name a file, or leave --out off for standard output.");
    }
    std::filesystem::path target = std::filesystem::canonical(out);
    if (std::ranges::count(run_files, target.filename().string()) > 0) {
        throw Error("write " + out, "it is one of a run's own files", "Choose another name with --out.");
    }
    return target;
}

}  // namespace

int export_command(const ExportOptions& options) {
    const std::string text = export_text(load_for_export(options.run), options.format);
    if (!options.out.empty()) {
        replace_file(export_target(options.out), text);
    } else if (!write_all(STDOUT_FILENO, text)) {
        throw Error("write the export", last_error(), "Check where standard output leads.");
    }
    return 0;
}

}  // namespace tickproof
