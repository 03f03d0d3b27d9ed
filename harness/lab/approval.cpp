#include "lab/approval.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "compare/sides.hpp"
#include "lab/fleet/host_list.hpp"
#include "lab/store/host_names.hpp"
#include "lab/store/imported_runs.hpp"
#include "lab/store/lab_store.hpp"
#include "lab/store/layout.hpp"
#include "lab/store/store_records.hpp"
#include "model/device.hpp"
#include "model/error.hpp"
#include "model/finding.hpp"
#include "model/night.hpp"
#include "model/policy.hpp"
#include "model/units.hpp"
#include "suite/profile.hpp"
#include "system/files.hpp"
#include "system/shell.hpp"

namespace tickproof {

std::vector<std::string> disturbances_of(const Judgement& run) {
    std::vector<std::string> clauses;
    for (const auto& [id, clause] : {std::pair("load/busy", "the machine was busy"),
                                     std::pair("telemetry/throttled", "the GPU was throttled")}) {
        const Finding* finding = find_finding(run.findings, id);
        if (finding != nullptr && finding->verdict == Grade::limited) {
            clauses.emplace_back(clause);
        }
    }
    return clauses;
}

namespace {

// Whether nights make a sound baseline, and what approving them gives up. All are pure.

// A night's summary lacks the times of its cases, and serves only where its readings are gone.
Side judged_again(Side runs) {
    for (JudgedRun& run : runs) {
        std::vector<std::string> notices;
        try {
            run = load_judged_runs(run.source, notices).front();
        } catch (const Error&) {
            continue;
        }
    }
    return runs;
}

// What later nights can be compared in.
struct Coverage {
    std::set<std::string> suites;
    std::set<std::string> events;
    std::set<std::string> gating_metrics;
    std::ptrdiff_t profile = 0;  // the longest, by its place among profiles()

    void add(const JudgedRun& run) {
        const Plan& plan = run.manifest.plan;
        suites.insert(plan.suites.begin(), plan.suites.end());
        events.insert(plan.events.begin(), plan.events.end());
        for (const Metric& metric : run.judgement.metrics) {
            if (metric.rule.gating && !metric.values.empty()) {
                gating_metrics.insert(metric.rule.id);
            }
        }
        if (const auto found = std::ranges::find(profiles(), plan.profile, &Profile::name);
            found != profiles().end()) {
            profile = std::max(profile, found - profiles().begin());
        }
    }
};

std::vector<std::string> coverage_lost(const Coverage& before, const Coverage& after) {
    std::vector<std::string> clauses;
    const auto note = [&](const char* noun, const std::set<std::string>& had,
                          const std::set<std::string>& has) {
        std::vector<std::string> lost;
        std::ranges::set_difference(had, has, std::back_inserter(lost));
        if (!lost.empty()) {
            clauses.push_back(fmt::format("it is narrower than the baseline, without the {}{} {}", noun,
                                          lost.size() > 1 ? "s" : "", name_a_few(lost)));
        }
    };
    note("suite", before.suites, after.suites);
    note("event", before.events, after.events);
    std::set<std::string> metrics = before.gating_metrics;
    std::erase_if(metrics, [&](const std::string& id) {
        return before.suites.contains(section_of(id)) && !after.suites.contains(section_of(id));
    });
    note("gating metric", metrics, after.gating_metrics);
    if (after.profile < before.profile) {
        clauses.push_back(fmt::format("it is narrower than the baseline, with the profile {} in place of {}",
                                      profiles().at(after.profile).name, profiles().at(before.profile).name));
    }
    return clauses;
}

// A clause for each reason why these nights should not replace `baseline`, which is empty if there is none.
std::vector<std::string> objections_to(const Nights& nights, const Side& baseline) {
    std::vector<std::string> clauses;
    Coverage after;
    for (const Night& night : nights) {
        for (const std::string& disturbance : disturbances_of(night.summary.judgement)) {
            clauses.push_back(fmt::format("{} during {}", disturbance, night.id));
        }
        if (!night.confirms.empty() && std::ranges::count(nights, night.confirms, &Night::id) == 0) {
            clauses.push_back(
                fmt::format("{} is only a confirming rerun of the night {}", night.id, night.confirms));
        }
        after.add(night.summary);
    }
    Coverage before;
    for (const JudgedRun& run : baseline) {
        before.add(run);
    }
    std::ranges::move(coverage_lost(before, after), std::back_inserter(clauses));
    return clauses;
}

// The metrics that are worse in these nights than in `baseline`. `earlier` is as for compare_night().
std::vector<AcceptedSlowdown> slowdowns_of(const Nights& nights, const Side& baseline, const Policy& policy,
                                           std::span<const Night> earlier) {
    if (baseline.empty() || nights.empty()) {
        return {};
    }
    Side runs;
    for (const Night& night : nights) {
        runs.push_back(night.summary);
    }
    std::vector<AcceptedSlowdown> slowdowns;
    for (const Change& change :
         compare(judged_again(baseline), judged_again(runs), policy, {.earlier = earlier}).changes) {
        if (change.regressed() && !change.fault) {
            slowdowns.push_back({change.id, change.summary});
        }
    }
    return slowdowns;
}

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

// Another store's night keeps its id and its part in a confirmation until it is imported.
Night night_from_outside(JudgedRun run) {
    check_importable(run);
    Night night{.id = run.source, .kind = NightKind::imported};
    const fs::path folder = fs::canonical(run.source).parent_path();
    if (present(folder / layout::night_file)) {
        night.id = folder.filename();
        night.confirms = read_night(folder / layout::night_file).night.confirms;
    }
    night.summary = std::move(run);
    return night;
}

// Throws Error for an objection, unless the rules override it.
Proposal check_proposal(const LabStore& store, const DeviceKey& key, Nights nights,
                        const ApprovalRules& rules, std::vector<std::string>& notices) {
    const DeviceState state = store.state(key);
    std::vector<std::string> damaged;
    Nights earlier = store.nights(key, damaged);
    Side baseline;
    for (const Night& night : earlier) {
        if (state.baseline && std::ranges::count(state.baseline->nights, night.id) > 0) {
            baseline.push_back(night.summary);
        }
    }
    if (state.expected() && baseline.empty()) {
        notices.push_back(fmt::format(
            "The old baseline of {} cannot be read, so the new one was not compared with it.", key.name()));
    }
    const std::vector<std::string> objections = objections_to(nights, baseline);
    if (!objections.empty() && !rules.force) {
        throw Error("approve a baseline for " + key.name(), fmt::format("{}", fmt::join(objections, "; ")),
                    "Approve a whole night from an idle machine, or add --force to accept this one.");
    }
    std::erase_if(earlier, [&](const Night& night) {
        return std::ranges::any_of(nights, [&](const Night& chosen) {
            return night.summary.manifest.started >= chosen.summary.manifest.started;
        });
    });
    std::vector<AcceptedSlowdown> slowdowns = slowdowns_of(nights, baseline, rules.policy, earlier);
    return {key, std::move(nights), std::move(slowdowns), objections};
}

struct LatestNight {
    Night first_run;      // a rerun may have only the suites under suspicion, and would guard no other
    bool failed = false;  // in the end, after any reruns
};

std::optional<LatestNight> latest_whole_night(const LabStore& store, const DeviceKey& key) {
    const std::vector<std::string> ids = store.night_ids(key);
    std::map<std::string, Result> last_reruns;  // by the night that they confirm
    for (const std::string& id : std::views::reverse(ids)) {
        Night night = store.night(key, id);
        last_reruns.try_emplace(night.confirms.empty() ? id : night.confirms, night.verdict.result);
        if (night.kind == NightKind::measured && night.whole() && night.confirms.empty()) {
            return LatestNight{std::move(night), last_reruns.at(id) == Result::fail};
        }
    }
    return std::nullopt;
}

void propose_latest_of(const LabStore& store, const DeviceState& state, bool named,
                       const ApprovalRules& rules, Proposals& proposals) {
    const std::string name = state.key.name();
    std::optional<LatestNight> latest = latest_whole_night(store, state.key);
    if (!latest) {
        throw Error("approve " + name, "it has no whole night",
                    "Run `tickproof nightly` there again, or retire it with --retire.");
    }
    Night& night = latest->first_run;
    if (state.latest && state.latest->id != night.id && state.latest->confirms != night.id) {
        proposals.notices.push_back(
            fmt::format("The newest night of {} is not whole, so that of {} counts.", name, night.when));
    }
    if (state.baseline && std::ranges::count(state.baseline->nights, night.id) > 0) {
        proposals.notices.push_back(
            fmt::format("The baseline of {} has its latest whole night already.", name));
        return;
    }
    check_approvable(night);
    if (latest->failed && !named && state.key.host != HostNames(store).of_this_machine()) {
        throw Error(
            "approve " + name, "its latest night failed, and it is another machine's",
            fmt::format("To accept that failure, name the machine: --latest {}", shell_word(state.key.host)));
    }
    proposals.devices.push_back(
        check_proposal(store, state.key, {std::move(night)}, rules, proposals.notices));
}

std::vector<DeviceState> named_devices(const LabStore& store, const std::vector<std::string>& names,
                                       const std::string& operation) {
    std::vector<DeviceState> states = store.states();
    const HostNames hosts(store);
    std::set<DeviceKey> chosen;
    const auto choose = [&](const std::string& name) {
        const std::string host = store.devices(name).empty() ? hosts.of_node(name) : name;
        bool known = false;
        for (const DeviceState& state : states) {
            if (state.key.host == host || state.key.name() == name) {
                chosen.insert(state.key);
                known = true;
            }
        }
        return known;
    };
    for (const std::string& typed : names) {
        // A machine's own name may hold what a list cannot.
        for (const std::string& name : choose(typed) ? std::vector{typed} : expand_host_lists({typed})) {
            if (!choose(name)) {
                throw Error(fmt::format("{} {}", operation, name), "the store has no such machine or device",
                            fmt::format("Name a HOST or a HOST/DEVICE among the folders of {}.",
                                        (store.root() / layout::hosts).string()));
            }
        }
    }
    std::erase_if(states, [&](const DeviceState& state) { return !chosen.contains(state.key); });
    return states;
}

}  // namespace

Proposals propose_runs(const LabStore& store, const std::vector<std::string>& paths,
                       const ApprovalRules& rules) {
    Proposals proposals;
    std::map<DeviceKey, std::map<std::string, Night>> chosen;  // by source, so that each counts once
    std::set<std::string> outside;
    for (const std::string& path : paths) {
        if (const auto place = night_holding(store, path)) {
            const Night night = store.night(place->first, place->second);
            check_approvable(night);
            chosen[place->first][night.summary.source] = night;
            continue;
        }
        const fs::path run_of_night = fs::path(path) / "run";  // in another store
        const bool is_night = present(fs::path(path) / layout::night_file);
        for (const JudgedRun& run :
             load_judged_runs(is_night ? run_of_night : fs::path(path), proposals.notices)) {
            chosen[key_of_run(store, run)][run.source] = night_from_outside(run);
            outside.insert(run.source);
        }
    }
    for (const auto& [key, by_source] : chosen) {
        const auto nights = std::views::values(by_source);
        proposals.devices.push_back(
            check_proposal(store, key, {nights.begin(), nights.end()}, rules, proposals.notices));
    }
    store.create();
    for (Proposal& proposal : proposals.devices) {
        for (Night& night : proposal.nights) {
            if (const std::string source = night.summary.source; outside.contains(source)) {
                night = import_run(store, proposal.key, night.summary);
                proposals.notices.push_back(
                    fmt::format("{} is in the store as {} of {}.", source, night.id, proposal.key.name()));
            }
        }
    }
    return proposals;
}

Proposals propose_latest(const LabStore& store, const std::vector<std::string>& names,
                         const ApprovalRules& rules) {
    Proposals proposals;
    const std::vector<DeviceState> states =
        names.empty() ? store.states() : named_devices(store, names, "approve");
    if (std::ranges::all_of(states, &DeviceState::retired)) {
        throw Error("approve the latest nights",
                    names.empty() ? store.root().string() + " has no device that is in use"
                                  : "all that was named is retired",
                    "Run `tickproof nightly` first.");
    }
    for (const DeviceState& state : states) {
        try {
            if (!state.retired) {
                propose_latest_of(store, state, !names.empty(), rules, proposals);
            }
        } catch (const Error& error) {
            proposals.left_out.push_back(error.in_full());
        }
    }
    return proposals;
}

Proposals propose_retirement(const LabStore& store, const std::vector<std::string>& names) {
    Proposals proposals;
    for (const DeviceState& state : named_devices(store, names, "retire")) {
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
