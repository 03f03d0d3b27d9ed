#include "lab/fleet/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "lab/fleet/correction.hpp"
#include "lab/fleet/drivers.hpp"
#include "lab/fleet/peers.hpp"
#include "lab/fleet/tables.hpp"
#include "model/units.hpp"

namespace tickproof::fleet {
namespace {

Judgement own_verdict(const FleetMember& member) {
    if (!member.reported()) {
        return {.title = member.model(), .headline = member.silence};
    }
    const Judgement& verdict = member.state.latest->verdict;
    Judgement own{.result = verdict.result, .title = member.model(), .headline = verdict.headline};
    std::ranges::copy_if(verdict.changes, std::back_inserter(own.changes), [](const Change& change) {
        return change.gating || change.fault || change.regressed();
    });
    return own;
}

// A damaged record may hide a later night than the one that was read.
void add_caveats(Judgement& own, const FleetMember& member) {
    const DeviceState& state = member.state;
    if (own.result != Result::pass && member.reported() && state.baseline &&
        std::ranges::count(state.baseline->nights, state.latest->id) > 0) {
        own.headline += " That night has since been approved as the baseline.";
    }
    if (member.reported() && !member.silence.empty()) {
        own.headline += " " + member.silence;
    }
    if (!state.problems.empty()) {
        own.headline = state.problems.front() + " " + own.headline;
        own.result = own.result == Result::pass ? Result::inconclusive : own.result;
    }
}

Status status_of(const FleetMember& member, Result result) {
    constexpr std::array statuses{Status::pass, Status::fail, Status::inconclusive};
    return member.reported() ? statuses.at(static_cast<std::size_t>(result)) : Status::silent;
}

// A failure that no ratio measures, such as a fault or a lost device, outranks every slowdown.
double gravity_of(const Entry& entry) {
    if (entry.status != Status::fail) {
        return 0;
    }
    double gravity = 0;
    for (const Change& change : entry.judgement->changes) {
        if (change.fails()) {
            const double ratio = change.ratio.value_or(0);
            gravity = std::max(gravity, ratio > 0 ? std::abs(std::log(ratio)) : HUGE_VAL);
        }
    }
    return gravity > 0 ? gravity : HUGE_VAL;
}

bool is_worse(const Entry& one, const Entry& other) {
    const auto rank = [](const Entry& entry) { return std::pair(entry.status, -gravity_of(entry)); };
    return rank(one) != rank(other) ? rank(one) < rank(other)
                                    : counts_before(one.member->name(), other.member->name());
}

// A machine stands as its worst device does.
std::map<Status, Members> machines_by_status(std::span<const Entry> entries) {
    std::map<Status, Members> machines;
    std::set<std::string> seen;
    for (const Entry& entry : entries) {
        if (seen.insert(entry.member->state.key.host).second) {
            machines[entry.status].push_back(entry.member);
        }
    }
    return machines;
}

std::string fleet_headline(const std::map<Status, Members>& machines, std::int64_t total) {
    constexpr std::size_t most_named = 3;
    constexpr std::array verbs{"failed", "did not report", "gave no verdict", "passed"};
    std::vector<std::string> clauses;
    for (const auto& [status, members] : machines) {
        const char* verb = verbs.at(static_cast<std::size_t>(status));
        const bool named = status != Status::pass && members.size() <= most_named;
        clauses.push_back(
            fmt::format("{} {}", named ? host_names(members) : std::to_string(members.size()), verb));
    }
    return fmt::format("Of {}, {}.", show_count(total, "machine"), fmt::join(clauses, "; "));
}

Finding summary_finding(std::span<const Entry> entries, const std::map<Status, Members>& machines,
                        const Judgement& whole) {
    Finding finding{.id = "fleet/summary",
                    .verdict = whole.result == Result::pass ? Grade::trusted : Grade::limited,
                    .summary = whole.headline};
    for (const std::string_view word : spellings(Status{})) {
        finding.details[std::string(word)] = 0.0;
    }
    for (const auto& [status, members] : machines) {
        finding.details[std::string(name_of(status))] = static_cast<double>(members.size());
    }
    if (!whole.digest.rows.empty()) {
        const auto troubled =
            std::ranges::count_if(entries, [](const Entry& entry) { return entry.status != Status::pass; });
        finding.figures = {{.name = "trouble",
                            .title = show_count(troubled, "device needs", "devices need") + " attention",
                            .caption = "Worst first. Machines with the same trouble share a row.",
                            .body = whole.digest,
                            .lead = true}};
    }
    return finding;
}

Finding device_finding(const Entry& entry) {
    constexpr std::array verdicts{Grade::untrusted, Grade::not_measured, Grade::limited, Grade::trusted};
    const DeviceState& state = entry.member->state;
    Finding finding{.id = "fleet/device",
                    .verdict = verdicts.at(static_cast<std::size_t>(entry.status)),
                    .summary = entry.judgement->headline,
                    .subject = entry.member->name(),
                    .details = {{"status", std::string(name_of(entry.status))},
                                {"host", state.key.host},
                                {"model", state.device.name}}};
    if (state.latest) {
        finding.details["night"] = state.latest->id;
        finding.details["driver"] = state.latest->summary.manifest.device.driver_version;
    }
    const Changes& changes = entry.judgement->changes;
    const auto faulty =
        std::ranges::find_if(changes, [](const Change& change) { return change.fault && change.fails(); });
    if (faulty != changes.end()) {
        finding.fault = faulty->fault;
    }
    return finding;
}

Finding correction_finding(int doubted) {
    return {.id = "fleet/correction",
            .verdict = doubted > 0 ? Grade::limited : Grade::trusted,
            .value = doubted,
            .unit = "regressions",
            .summary = fmt::format("Many machines give many chances of a false alarm. To keep those to {} of "
                                   "nights, {} set aside as unproven.",
                                   show_percent(false_alarms),
                                   show_count(doubted, "regression was", "regressions were"))};
}

Judgement whole_judgement(std::span<const Entry> entries) {
    const std::map<Status, Members> machines = machines_by_status(entries);
    std::int64_t total = 0;
    for (const auto& [status, members] : machines) {
        total += std::ssize(members);
    }
    Judgement whole{.title = "Fleet of " + show_count(total, "machine"),
                    .headline = "No machine has reported to this store; run `tickproof nightly` on each.",
                    .complete = std::ranges::all_of(
                        entries, [](const Entry& entry) { return entry.member->silence.empty(); }),
                    .sections = {{"fleet", "Did every machine report, and did any get worse?"}},
                    .digest = trouble_table(entries)};
    if (!entries.empty()) {
        whole.result = entries.front().judgement->result;
        whole.headline = fleet_headline(machines, total);
    }
    whole.findings = {summary_finding(entries, machines, whole)};
    append(whole.findings, model_findings(entries));
    Members on_cpu;
    for (const Entry& entry : entries) {
        whole.findings.push_back(device_finding(entry));
        for (const Change& change : entry.judgement->changes) {
            if (change.regressed() || change.undecided()) {
                whole.changes.emplace_back(change).subject = entry.member->name();
                whole.changes.back().readings.clear();  // a path from another folder
            }
        }
        if (entry.member->state.device.kind == DeviceKind::cpu) {
            on_cpu.push_back(entry.member);
        }
    }
    if (!on_cpu.empty()) {
        whole.notices.push_back(fmt::format("The device is a CPU, not a GPU, on {}.", host_names(on_cpu)));
    }
    return whole;
}

}  // namespace
}  // namespace tickproof::fleet

namespace tickproof {

FleetJudgement judge_fleet(std::span<const FleetMember> members) {
    FleetJudgement judged;
    std::ranges::transform(members, std::back_inserter(judged.members), fleet::own_verdict);
    const int doubted = fleet::correct_regressions(judged.members);
    std::vector<fleet::Entry> entries;
    for (std::size_t index = 0; index < members.size(); ++index) {
        Judgement& own = judged.members[index];
        fleet::add_caveats(own, members[index]);
        entries.push_back({&members[index], &own, fleet::status_of(members[index], own.result)});
    }
    std::ranges::sort(entries, fleet::is_worse);
    judged.whole = fleet::whole_judgement(entries);
    append(judged.whole.findings, fleet::driver_remarks(members));
    append(judged.whole.findings, fleet::peer_remarks(members));
    judged.whole.findings.push_back(fleet::correction_finding(doubted));
    return judged;
}

}  // namespace tickproof
