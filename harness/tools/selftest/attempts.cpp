#include "tools/selftest/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/comparison.hpp"

namespace tickproof::selftest {
namespace {

constexpr int most_tries = 3;

// What one run shows of a plant's evidence: `caught`, `missed` or `undecided`.
struct Sight {
    Catch outcome = Catch::missed;
    std::string witness;
    std::string account;
};

template <typename Test>
const Finding* first_finding(const JudgedRun& run, Test test) {
    const auto found = std::ranges::find_if(run.judgement.findings, test);
    return found == run.judgement.findings.end() ? nullptr : &*found;
}

const Finding* finding_named(const JudgedRun& run, const std::string& id) {
    return first_finding(run, [&](const Finding& finding) { return finding.id == id; });
}

Sight sight_of(Catch outcome, const Finding& finding) {
    return {outcome, finding.id, finding.summary};
}

Sight look_for(Fault fault, const JudgedRun& run, const JudgedRun& /*baseline*/) {
    const Finding* found = first_finding(run, [&](const Finding& finding) { return finding.fault == fault; });
    return found != nullptr ? sight_of(Catch::caught, *found) : Sight{.account = run.judgement.headline};
}

Sight look_for(const Limit& limit, const JudgedRun& run, const JudgedRun& /*baseline*/) {
    const Finding* found = finding_named(run, limit.id);
    if (found == nullptr) {
        return {.account = run.judgement.headline};
    }
    const bool within = !found->value || (*found->value >= limit.least && *found->value <= limit.most);
    if (found->verdict == limit.verdict && within) {
        return sight_of(Catch::caught, *found);
    }
    return sight_of(found->verdict == Grade::not_measured ? Catch::undecided : Catch::missed, *found);
}

Sight look_for(const Regression& regression, const JudgedRun& run, const JudgedRun& baseline) {
    const Changes changes = compare({baseline}, {run}, {}).changes;
    const auto change = std::ranges::find(changes, regression.id, &Change::id);
    if (change == changes.end()) {
        return {Catch::undecided, regression.id, "The comparison has no such metric."};
    }
    const bool denied = change->outcome == Outcome::same || change->outcome == Outcome::better;
    return {
        change->outcome == Outcome::worse ? Catch::caught
        : denied                          ? Catch::missed
                                          : Catch::undecided,
        change->id,
        change->outcome == Outcome::inconclusive ? change->summary + " " + change->remedy : change->summary};
}

Sight look(const Evidence& evidence, const JudgedRun& run, const JudgedRun& baseline) {
    return std::visit([&](const auto& wanted) { return look_for(wanted, run, baseline); }, evidence);
}

// What in the control would hide the plant: a fault, or the planted limit in a worse form.
const Finding* mask_in(const JudgedRun& control, const Evidence& evidence) {
    const auto* limit = std::get_if<Limit>(&evidence);
    return first_finding(control, [&](const Finding& finding) {
        return finding.fault || (limit != nullptr && finding.id == limit->id &&
                                 finding.verdict == limit->verdict && finding.value >= limit->least);
    });
}

// Load can blur a limit, but it cannot mend a broken inequality, and a comparison allows for it.
Sight excused(Sight miss, const Evidence& evidence, const JudgedRun& run) {
    const Finding* load = finding_named(run, "load/busy");
    if (std::holds_alternative<Limit>(evidence) && load != nullptr && load->verdict == Grade::limited) {
        return sight_of(Catch::undecided, *load);
    }
    if (run.judgement.result == Result::inconclusive) {
        return {.outcome = Catch::undecided, .account = run.judgement.headline};
    }
    return miss;
}

}  // namespace

const JudgedRun& Injector::control(RunRequest request, const std::string& folder) {
    if (!controls_.contains(folder)) {
        request.folder = folder;
        controls_.emplace(folder, runner_(request));
    }
    return controls_.at(folder);
}

Attempt Injector::try_once(const InjectedFault& injection, int number) {
    const std::string suffix = number == 1 ? "" : fmt::format("-{}", number);
    RunRequest request{.site = injection.site, .processes = injection.site->processes * number};
    const JudgedRun& baseline = control(request, "control-" + injection.site->name + suffix);
    // A comparison's own control is a second clean run.
    const bool compared = std::holds_alternative<Regression>(injection.evidence);
    const JudgedRun& clean = compared ? control(request, baseline.source + "-again") : baseline;

    request.folder = injection.name + suffix;
    std::ranges::replace(request.folder, '/', '-');
    request.spec = injection.spec;
    request.deadline_s = injection.deadline_s;
    const JudgedRun planted = runner_(request);

    Sight sight = look(injection.evidence, planted, baseline);
    if (const Sight unplanted = look(injection.evidence, clean, baseline);
        unplanted.outcome == Catch::caught) {
        sight = {compared ? Catch::undecided : Catch::masked, unplanted.witness,
                 "With nothing injected: " + unplanted.account};
    } else if (sight.outcome != Catch::caught) {
        if (const Finding* mask = mask_in(clean, injection.evidence); mask != nullptr && !compared) {
            sight = {Catch::masked, mask->id, "With nothing injected: " + mask->summary};
        } else if (sight.outcome == Catch::missed) {
            sight = excused(sight, injection.evidence, planted);
        }
    }
    return {injection, sight.outcome, number, request.folder, sight.witness, sight.account};
}

Attempt Injector::attempt(const InjectedFault& injection) {
    Attempt last = try_once(injection, 1);
    while ((last.outcome == Catch::missed || last.outcome == Catch::undecided) && last.tries < most_tries) {
        last = try_once(injection, last.tries + 1);
    }
    return last;
}

}  // namespace tickproof::selftest
