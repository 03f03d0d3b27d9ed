#include "lab/fleet/drivers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lab/fleet/tables.hpp"
#include "model/units.hpp"

namespace tickproof::fleet {
namespace {

std::string version_of(const FleetMember& member) {
    const std::string& version = member.state.latest->summary.manifest.device.driver_version;
    return version.empty() ? "unknown" : version;
}

// Since the baseline, as the night's comparison found by the library's hash.
std::optional<bool> driver_changed(const FleetMember& member) {
    for (const Finding& finding : member.state.latest->verdict.findings) {
        const auto changed = finding.details.find("changed");
        if (finding.id == "sides/driver" && changed != finding.details.end()) {
            return changed->second == Detail(true);
        }
    }
    return std::nullopt;
}

// Where no driver changed there was no upgrade to miss, so that is only stated.
void remark_unchanged(Findings& remarks, const std::string& model, const Members& members) {
    Members unchanged;
    std::int64_t changed = 0;
    for (const FleetMember* member : members) {
        changed += driver_changed(*member) == true ? 1 : 0;
        if (driver_changed(*member) == false) {
            unchanged.push_back(member);
        }
    }
    if (unchanged.empty()) {
        return;
    }
    Finding& remark =
        remarks.emplace_back(Finding{.id = "fleet/driver/unchanged",
                                     .value = static_cast<double>(unchanged.size()),
                                     .unit = "devices",
                                     .summary = fmt::format("The driver is still the baseline's on {}.",
                                                            show_count(std::ssize(unchanged), "device")),
                                     .subject = model});
    if (changed > 0) {
        remark.verdict = Grade::limited;
        remark.key = true;
        remark.summary = fmt::format("The driver changed on {}, but not on {}.",
                                     show_count(changed, "device"), host_names(unchanged));
        remark.remedy =
            "If they were to be upgraded, `tickproof doctor` there shows which library is loaded.";
    }
}

void remark_versions(Findings& remarks, const std::string& model, const Members& members) {
    std::map<std::string, Members> by_version;
    for (const FleetMember* member : members) {
        by_version[version_of(*member)].push_back(member);
    }
    if (by_version.size() < 2) {
        return;
    }
    const auto usual =
        std::ranges::max_element(by_version, {}, [](const auto& entry) { return entry.second.size(); });
    std::vector<std::string> others;
    for (const auto& [version, those] : by_version) {
        if (version != usual->first) {
            others.push_back(fmt::format("{} is on {}", version, host_names(those)));
        }
    }
    remarks.push_back(
        {.id = "fleet/driver/versions",
         .verdict = Grade::limited,
         .value = static_cast<double>(by_version.size()),
         .unit = "versions",
         .summary = fmt::format("Driver {} is on {}, but {}.", usual->first,
                                show_count(std::ssize(usual->second), "device"), fmt::join(others, "; ")),
         .remedy = "Install one version, unless they are meant to differ.",
         .subject = model,
         .key = true});
}

}  // namespace

std::string driver_words(const FleetMember& member) {
    if (!member.measured()) {
        return "";
    }
    const std::optional<bool> changed = driver_changed(member);
    return version_of(member) + (!changed ? "" : *changed ? " (changed)" : " (unchanged)");
}

Findings driver_remarks(std::span<const FleetMember> members) {
    std::map<std::string, Members> by_model;
    for (const FleetMember& member : members) {
        if (member.measured()) {
            by_model[member.model()].push_back(&member);
        }
    }
    Findings remarks;
    for (const auto& [model, those] : by_model) {
        remark_unchanged(remarks, model, those);
        remark_versions(remarks, model, those);
    }
    return remarks;
}

}  // namespace tickproof::fleet
