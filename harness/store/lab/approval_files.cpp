#include "store/lab/approval_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <random>
#include <set>

#include "model/error.hpp"
#include "store/lab/layout.hpp"
#include "store/lab/store_records.hpp"
#include "system/utc.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

// The count orders approvals whatever the machines' clocks say; the random part keeps two at once apart.
std::string next_approval_id(const std::vector<fs::path>& earlier, const std::string& when) {
    unsigned count = 0;
    if (!earlier.empty()) {
        const std::string name = earlier.back().filename();
        std::from_chars(name.data(), name.data() + name.size(), count);
    }
    return fmt::format("{:06}-{}-{:08x}", count + 1, layout::stamp_of(when), std::random_device()());
}

std::vector<AcceptedFault> faults_of(const Nights& nights) {
    std::vector<AcceptedFault> faults;
    std::set<std::pair<std::string, Fault>> seen;
    for (const Night& night : nights) {
        for (const Finding& finding : night.summary.judgement.findings) {
            if (finding.fault && seen.emplace(finding.id, *finding.fault).second) {
                faults.push_back({finding.id, *finding.fault, finding.summary});
            }
        }
    }
    return faults;
}

}  // namespace

std::vector<fs::path> approval_files(const LabStore& store, const DeviceKey& key) {
    const fs::path folder = store.device_folder(key) / layout::approvals;
    std::vector<fs::path> files;
    for (const std::string& name : layout::names_in(folder)) {
        if (std::isdigit(static_cast<unsigned char>(name.front())) != 0 && name.ends_with(".json")) {
            files.push_back(folder / name);
        }
    }
    return files;
}

void check_approvable(const Night& night) {
    const char* cause = nullptr;
    if (!night.has_run()) {
        cause = "nothing was measured that night";
    } else if (!night.whole()) {
        cause = "the run is incomplete";
    } else if (night.pruned) {
        cause = "its raw readings were pruned";
    }
    if (cause != nullptr) {
        throw Error("approve " + night.summary.source, cause,
                    "Approve a run that finished and still has its readings.");
    }
}

std::vector<Baseline> LabStore::approvals(const DeviceKey& key) const {
    std::vector<Baseline> all;
    std::ranges::transform(approval_files(*this, key), std::back_inserter(all), read_approval);
    return all;
}

Baseline LabStore::approve(const DeviceKey& key, const Nights& nights, const std::string& approver,
                           std::vector<AcceptedSlowdown> slowdowns, std::vector<std::string> forced) const {
    std::set<std::string> ids;
    for (const Night& night : nights) {
        check_approvable(night);
        ids.insert(night.id);
    }
    const std::optional<Night> latest = state(key).latest;
    Baseline baseline{.when = utc_text(std::time(nullptr)),
                      .approver = approver,
                      .nights = {ids.begin(), ids.end()},
                      .faults = faults_of(nights),
                      .latest_night = latest ? latest->id : "",
                      .slowdowns = std::move(slowdowns),
                      .forced = std::move(forced)};
    baseline.id = next_approval_id(approval_files(*this, key), baseline.when);
    const fs::path file = device_folder(key) / layout::approvals / (baseline.id + ".json");
    layout::write_record(file, approval_text(baseline));

    // Pruning marks a night and then reads the approvals. This does the reverse, so one of the two gives way.
    try {
        for (const std::string& id : ids) {
            check_approvable(night(key, id));
        }
    } catch (const Error&) {
        layout::discard(file);
        throw;
    }
    return baseline;
}

}  // namespace tickproof
