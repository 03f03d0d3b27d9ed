#include "lab/nightly/night_files.hpp"

#include "lab/store_pages.hpp"
#include "store/export/export_target.hpp"
#include "store/export/exports.hpp"
#include "system/report_package.hpp"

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
        verdicts.push_back({device.verdict, {{"host", host}, {"device", device.seat.key.device}}, now});
    }
    return verdicts;
}

}  // namespace

void write_exports(const MachineNight& night, const std::string& host, const Config& config, const Log& log) {
    const std::vector<LabelledJudgement> verdicts = labelled_verdicts(night, host);
    if (!config.junit.empty()) {
        try_to_write(log, [&] { replace_file(export_target(config.junit), junit_text(verdicts)); });
    }
    if (!config.prometheus.empty()) {
        try_to_write(log, [&] { replace_file(export_target(config.prometheus), prometheus_text(verdicts)); });
    }
}

void write_pages(const Setting& setting, const MachineNight& night, const Config& config, bool draw) {
    const LabStore& store = setting.store;
    // Without Python, one message is enough.
    draw = draw && try_to_write(setting.log, find_report_python);
    const auto draw_in = [&](const fs::path& folder) {
        try_to_write(setting.log, [&] {
            if (draw && exists(folder / "findings.json")) {
                draw_report(folder / "findings.json");
            }
        });
    };
    for (const DeviceNight& device : night.devices) {
        const DeviceKey& key = device.seat.key;
        for (const std::string& id : device.nights) {
            draw_in(store.run_folder(key, id));
            draw_in(store.verdict_folder(key, id));
        }
        if (!device.nights.empty() &&
            try_to_write(setting.log, [&] { write_history(store, key, setting.policy); })) {
            draw_in(store.history_folder(key));
        }
    }
    try_to_write(setting.log, [&] {
        const StorePages pages = rewrite_store_pages(store.root(), expectation_of(config.fleet), draw);
        if (!pages.drawing_failure.empty()) {
            setting.log(pages.drawing_failure);
        }
    });
}

Judgement copy_verdict(const LabStore& store, const MachineNight& night, const fs::path& folder) {
    Judgement verdict = night.verdict;
    for (const DeviceNight& device : night.devices) {
        const DeviceKey& key = device.seat.key;
        const fs::path own = night.devices.size() > 1 ? store.device_folder(key).filename() : fs::path();
        for (Change& change : verdict.changes) {
            if (change.readings.empty() || !(change.subject.empty() || change.subject == key.name())) {
                continue;
            }
            const fs::path source = store.verdict_folder(key, device.nights.back()) / change.readings;
            change.readings = own / change.readings;
            if (exists(source) && create_directories(folder / change.readings)) {
                copy(source, folder / change.readings, fs::copy_options::recursive);
            }
        }
    }
    return verdict;
}

}  // namespace tickproof::nightly
