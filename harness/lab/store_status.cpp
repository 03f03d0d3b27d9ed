#include "lab/store_status.hpp"

#include <algorithm>

#include "lab/fleet/node_status.hpp"
#include "lab/fleet/tables.hpp"
#include "model/clean_text.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

DeviceStatus member_status(const LabStore& store, const FleetMember& member, const Judgement& verdict) {
    const DeviceState& state = member.state;
    DeviceStatus status =
        device_status(store, state.key, state.device, verdict, state.latest ? state.latest->id : "");
    status.result = member.reported() ? status.result : DeviceResult::silent;
    status.started = state.latest ? state.latest->when : "";
    status.overdue = !member.silence.empty();
    return status;
}

json::Value encode_device_status(const DeviceStatus& status) {
    json::Value failures(rapidjson::kArrayType);
    for (const NightFailure& failure : status.failures) {
        json::FieldWriter entry;
        entry("id", printable(failure.id));
        entry("summary", printable(failure.summary));
        entry("reproduce", printable(failure.reproduce));
        failures.PushBack(entry.object, json::allocator);
    }
    json::FieldWriter entry;
    for (const auto& [name, text] : Facts{{"host", status.key.host},
                                          {"device", status.key.device},
                                          {"model", status.device.name},
                                          {"api", status.key.device.empty() ? "" : status.device.api},
                                          {"driver", status.device.driver_version},
                                          {"result", std::string(name_of(status.result))},
                                          {"headline", status.headline},
                                          {"night", status.night},
                                          {"started", status.started},
                                          {"report", status.report},
                                          {"findings", status.findings}}) {
        entry(name, printable(text));
    }
    entry("overdue", status.overdue);
    entry.add("failures", std::move(failures));
    return std::move(entry.object);
}

}  // namespace

DeviceStatus device_status(const LabStore& store, const DeviceKey& key, const Device& device,
                           const Judgement& verdict, const std::string& night) {
    constexpr std::array results{DeviceResult::pass, DeviceResult::fail, DeviceResult::inconclusive};
    DeviceStatus status{.key = key,
                        .device = device,
                        .result = results.at(static_cast<std::size_t>(verdict.result)),
                        .headline = verdict.headline,
                        .night = night};
    if (!night.empty()) {
        const auto file = [&](const char* name) {
            const std::filesystem::path path = store.verdict_folder(key, night) / name;
            return present(path) ? path.string() : "";
        };
        status.report = file("report.html");
        status.findings = file("findings.json");
    }
    for (const Change& change : verdict.changes) {
        if (change.fails()) {
            status.failures.push_back({change.id, change.summary, change.reproduce});
        }
    }
    // With nothing to compare, faults are only findings.
    for (const Finding& finding : verdict.findings) {
        if (verdict.changes.empty() && finding.fails()) {
            status.failures.push_back({finding.id, finding.summary});
        }
    }
    return status;
}

StoreStatus read_store_status(const LabStore& store, const FleetExpectation& expectation, std::time_t now) {
    const fleet::NodeStatus nodes = fleet::call_roll(store, expectation, now, store.root());
    const FleetJudgement judged = judge_fleet(nodes.members);
    StoreStatus status{judged.whole.result, judged.whole.headline, store.root()};
    for (const std::string& problem : nodes.problems) {
        status.result = status.result == Result::pass ? Result::inconclusive : status.result;
        status.headline += " " + problem;
    }
    for (std::size_t index = 0; index < nodes.members.size(); ++index) {
        status.devices.push_back(member_status(store, nodes.members[index], judged.members[index]));
    }
    std::ranges::sort(status.devices, [](const DeviceStatus& one, const DeviceStatus& other) {
        return one.result != other.result ? one.result < other.result
                                          : fleet::counts_before(one.key.name(), other.key.name());
    });
    return status;
}

std::string status_text(const StoreStatus& status, const Facts& further) {
    json::FieldWriter document;
    document("format", format_version);
    for (const auto& [name, text] : further) {
        document(name, printable(text));
    }
    document("result", status.result);
    document("headline", printable(status.headline));
    document("store", printable(status.store));
    json::Value devices(rapidjson::kArrayType);
    for (const DeviceStatus& device : status.devices) {
        devices.PushBack(encode_device_status(device), json::allocator);
    }
    document.add("devices", std::move(devices));
    return json::print(document.object, json::Layout::pretty) + "\n";
}

}  // namespace tickproof
