#include "lab/nightly/night_files.hpp"

#include <algorithm>
#include <map>

#include "compare/evidence/evidence.hpp"
#include "lab/fleet/node_status.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "lab/store_pages.hpp"
#include "runs/export/exports.hpp"
#include "runs/report.hpp"

namespace tickproof::nightly {
namespace {

namespace fs = std::filesystem;

std::vector<LabelledJudgement> labelled_verdicts(const MachineNight& night, const std::string& host) {
    const std::time_t now = std::time(nullptr);
    if (night.devices.empty()) {
        return {{night.verdict, {{"host", host}, {"device", ""}}, now}};
    }
    std::vector<LabelledJudgement> verdicts;
    verdicts.reserve(night.devices.size());
    for (const DeviceNight& device : night.devices) {
        verdicts.push_back({device.verdict, {{"host", host}, {"device", device.lab_device.key.device}}, now});
    }
    return verdicts;
}

void write_store_files(const LabStore& store, const Config& config, bool draw, const Log& log) {
    try_to_write(log, [&] {
        std::ranges::for_each(rewrite_store_pages(store.root(), expectation_of(config.fleet), draw).failures,
                              log);
    });
}

void copy_evidence(const LabStore& store, const MachineNight& night, Changes& changes,
                   const fs::path& folder) {
    std::map<fs::path, fs::path> sources;  // by where each goes
    for (const DeviceNight& device : night.devices) {
        const DeviceKey& key = device.lab_device.key;
        const fs::path own = night.devices.size() > 1 ? store.device_folder(key).filename() : fs::path();
        for (Change& change : changes) {
            if (!change.readings.empty() && (change.subject.empty() || change.subject == key.name())) {
                sources[folder / own / change.readings] =
                    store.verdict_folder(key, device.nights.back()) / change.readings;
                change.readings = own / change.readings;
            }
        }
    }
    for (const auto& [target, source] : sources) {
        create_directories(target);
        copy(source, target, fs::copy_options::recursive);
    }
}

}  // namespace

void write_exports(const MachineNight& night, const std::string& host, const Config& config, const Log& log) {
    const std::vector<LabelledJudgement> verdicts = labelled_verdicts(night, host);
    if (!config.junit.empty()) {
        try_to_write(log, [&] { replace_or_remove(export_target(config.junit), junit_text(verdicts)); });
    }
    if (!config.prometheus.empty()) {
        try_to_write(log,
                     [&] { replace_or_remove(export_target(config.prometheus), prometheus_text(verdicts)); });
    }
}

void write_progress(const NightContext& context, const std::string& host, const Config& config, bool draw) {
    MachineNight so_far{.verdict =
                            unmeasured_verdict(host, Result::inconclusive, fleet::unfinished_night, "")};
    for (const DeviceState& state : context.known_devices(host)) {
        const bool failed = state.latest && state.latest->verdict.result == Result::fail;
        if (!state.retired && is_wanted(state.device, config.device.device) && (failed || state.unfinished)) {
            so_far.devices.push_back({.lab_device = {state.key, state.device},
                                      .verdict = failed ? state.latest->verdict : so_far.verdict});
        }
    }
    // What cannot be written now is told of once, at the night's end.
    const Log quiet = [](const std::string& /*line*/) {};
    write_exports(so_far, host, config, quiet);
    if (!so_far.devices.empty()) {
        write_store_files(context.store, config, draw, quiet);
    }
}

void write_pages(const NightContext& context, const MachineNight& night, const Config& config, bool draw) {
    const LabStore& store = context.store;
    // Without Python, one message is enough.
    draw = draw && try_to_write(context.log, find_report_python);
    const auto draw_in = [&](const fs::path& folder) {
        try_to_write(context.log, [&] {
            if (draw && present(folder / "findings.json")) {
                Reporter().draw({folder / "findings.json"});
            }
        });
    };
    for (const DeviceNight& device : night.devices) {
        const DeviceKey& key = device.lab_device.key;
        for (const std::string& id : device.nights) {
            draw_in(store.run_folder(key, id));
            draw_in(store.verdict_folder(key, id));
        }
        if (!device.nights.empty() &&
            try_to_write(context.log, [&] { write_history(store, key, context.policy); })) {
            draw_in(store.history_folder(key));
        }
    }
    write_store_files(store, config, draw, context.log);
}

Judgement copy_verdict(const NightContext& context, const MachineNight& night, const fs::path& folder) {
    Judgement verdict = night.verdict;
    try_to_write([&](const std::string& cause) { withdraw_evidence(verdict, folder, cause); },
                 [&] { copy_evidence(context.store, night, verdict.changes, folder); });
    context.redaction.apply(verdict);
    return verdict;
}

}  // namespace tickproof::nightly
