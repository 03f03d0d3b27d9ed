#include "lab/store/imported_runs.hpp"

#include "compare/evidence/reproducer/reproducer.hpp"
#include "lab/store/host_names.hpp"
#include "lab/store/layout.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/findings_file.hpp"
#include "system/files.hpp"
#include "system/machine.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

// The copy takes the store's permissions, not the original's.
void copy_content(const fs::path& file, const fs::path& folder) {
    constexpr std::uintmax_t limit_bytes = 2 * gibibyte;  // no larger run loads
    replace_file(folder / file.filename(), read_file(file, limit_bytes));
}

}  // namespace

void check_importable(const JudgedRun& run) {
    check_approvable({.kind = NightKind::imported, .summary = run});
    layout::stamp_of(run.manifest.started);
    if (machine_fact(run.manifest, "hostname").empty()) {
        throw Error("approve " + run.source, "its manifest does not name the machine that it ran on",
                    "Measure it again on that machine.");
    }
}

DeviceKey key_of_run(const LabStore& store, const JudgedRun& run) {
    // This machine may go by its Slurm name in the store.
    const std::string hostname = machine_fact(run.manifest, "hostname");
    const HostNames names(store);
    return store.key_for(
        hostname == describe_machine()["hostname"] ? names.of_this_machine() : names.of_hostname(hostname),
        run.manifest.device);
}

Night import_run(const LabStore& store, const DeviceKey& key, const JudgedRun& run) {
    std::vector<std::string> damaged;
    for (Night& night : store.nights(key, damaged)) {
        const Manifest& stored = night.summary.manifest;
        if (!night.pruned && stored.started == run.manifest.started &&
            stored.plan.seed == run.manifest.plan.seed && stored.duration_s == run.manifest.duration_s) {
            return std::move(night);
        }
    }

    NightWriter writer(store, key, run.manifest.started, NightKind::imported);
    const fs::path source = run.source;
    for (const char* name : layout::raw_files) {
        copy_content(source / name, writer.run_folder());
    }
    replace_file(writer.run_folder() / "findings.json", findings_text(run.judgement));
    write_reproducers(run.judgement.findings, writer.run_folder());
    if (present(source / "report.html")) {
        copy_content(source / "report.html", writer.run_folder());
    }
    return writer.commit({.kind = NightKind::imported,
                          .summary = run,
                          .verdict = {.headline = "This run was imported, to be a baseline."}});
}

}  // namespace tickproof
