#include "lab/approval.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "lab/sides.hpp"
#include "model/error.hpp"
#include "store/lab/approval_files.hpp"
#include "store/lab/imported_runs.hpp"
#include "store/lab/layout.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

using NightPlace = std::pair<DeviceKey, std::string>;

// The night that holds this path, which may also be relative to the store. Throws Error for its other parts.
std::optional<NightPlace> night_holding(const LabStore& store, const std::string& named) {
    const bool within = !present(named) && present(store.root() / named);
    std::error_code failure;
    const fs::path path = fs::canonical(within ? store.root() / named : fs::path(named), failure);
    const fs::path relative = path.lexically_relative(store.root() / layout::hosts);
    const std::vector<std::string> parts(relative.begin(), relative.end());
    if (failure || parts.empty() || parts.front() == "..") {
        return std::nullopt;
    }
    if (parts.size() > 3 && parts[2] == layout::nights) {
        const auto host = layout::text_of_folder(parts[0]);
        const auto device = layout::text_of_folder(parts[1]);
        if (host && device) {
            return NightPlace{{*host, *device}, parts[3]};
        }
    }
    throw Error("approve " + named, "it is in the store, but it is not a night",
                "Name a folder hosts/HOST/DEVICE/nights/ID, or use --latest.");
}

// A confirming rerun may have only the suites under suspicion, and a baseline of those would guard no other.
std::optional<Night> latest_whole_night(const LabStore& store, const DeviceKey& key) {
    const std::vector<std::string> ids = store.night_ids(key);
    for (const std::string& id : std::views::reverse(ids)) {
        Night night = store.night(key, id);
        if (night.kind == NightKind::measured && night.whole() && night.confirms.empty()) {
            return night;
        }
    }
    return std::nullopt;
}

void propose_latest_of(const LabStore& store, const DeviceState& state, Proposals& proposals) {
    std::optional<Night> night = latest_whole_night(store, state.key);
    if (!night) {
        proposals.left_out.push_back(state.key.name() + " has no whole night.");
        return;
    }
    if (state.latest && state.latest->id != night->id && state.latest->confirms != night->id) {
        proposals.notices.push_back(fmt::format("The newest night of {} is not whole, so that of {} counts.",
                                                state.key.name(), night->when));
    }
    if (state.baseline && std::ranges::count(state.baseline->nights, night->id) > 0) {
        proposals.notices.push_back(
            fmt::format("The baseline of {} has its latest whole night already.", state.key.name()));
        return;
    }
    check_approvable(*night);
    proposals.devices.push_back({state.key, {std::move(*night)}});
}

}  // namespace

Proposals propose_runs(const LabStore& store, const std::vector<std::string>& paths) {
    Proposals proposals;
    std::map<DeviceKey, std::map<std::string, Night>> chosen;
    std::vector<JudgedRun> outside;
    for (const std::string& path : paths) {
        if (const auto place = night_holding(store, path)) {
            const auto& [key, id] = *place;
            check_approvable(chosen[key][id] = store.night(key, id));
            continue;
        }
        const fs::path run_of_night = fs::path(path) / "run";  // in another store
        const bool is_night = present(fs::path(path) / layout::night_file);
        for (JudgedRun& run : load_judged_runs(is_night ? run_of_night : fs::path(path), proposals.notices)) {
            check_importable(outside.emplace_back(std::move(run)));
        }
    }
    for (const JudgedRun& run : outside) {
        const auto [key, night] = import_run(store, run);
        proposals.notices.push_back(
            fmt::format("{} is in the store as {} of {}.", run.source, night.id, key.name()));
        chosen[key][night.id] = night;
    }
    for (auto& [key, nights] : chosen) {
        Proposal& proposal = proposals.devices.emplace_back(Proposal{key});
        std::ranges::move(std::views::values(nights), std::back_inserter(proposal.nights));
    }
    return proposals;
}

Proposals propose_latest(const LabStore& store) {
    Proposals proposals;
    const std::vector<DeviceState> states = store.states();
    if (std::ranges::all_of(states, &DeviceState::retired)) {
        throw Error("approve the latest nights", store.root().string() + " has no device that is in use",
                    "Run `tickproof nightly` first.");
    }
    for (const DeviceState& state : states) {
        try {
            if (!state.retired) {
                propose_latest_of(store, state, proposals);
            }
        } catch (const Error& error) {
            proposals.left_out.push_back(fmt::format("{}: {}.", state.key.name(), error.what()));
        }
    }
    return proposals;
}

Proposals propose_retirement(const LabStore& store, const std::vector<std::string>& names) {
    const std::vector<DeviceState> states = store.states();
    const auto answers_to = [](const DeviceState& state, const std::string& name) {
        return state.key.host == name || state.key.name() == name;
    };
    for (const std::string& name : names) {
        if (std::ranges::none_of(states, [&](const DeviceState& state) { return answers_to(state, name); })) {
            throw Error("retire " + name, "the store has no such machine or device",
                        fmt::format("Name a HOST or a HOST/DEVICE among the folders of {}.",
                                    (store.root() / layout::hosts).string()));
        }
    }
    Proposals proposals;
    for (const DeviceState& state : states) {
        if (std::ranges::none_of(names, [&](const std::string& name) { return answers_to(state, name); })) {
            continue;
        }
        if (state.retired) {
            proposals.notices.push_back(state.key.name() + " is retired already.");
        } else {
            proposals.devices.push_back({state.key});
        }
    }
    return proposals;
}

std::string this_approver() {
    const passwd* user = getpwuid(getuid());
    return fmt::format("{}@{}", user != nullptr ? user->pw_name : std::to_string(getuid()), this_host());
}

}  // namespace tickproof
