#include <algorithm>
#include <cmath>

#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

Finding untrusted_finding(const FindingKind& kind, const Timer& timer) {
    Finding finding = untrusted_event_finding(kind);
    if (timer.method == TimingMethod::activity) {
        finding.summary = "CUPTI's times are untrusted: they showed a fault in this run.";
        finding.remedy = "Use an event pair behind a gate.";
    }
    return finding;
}

// "Event timings of copies"
std::string timings_of(const Accuracy& accuracy) {
    return fmt::format("{} timings of {}", capitalised(accuracy.timer.words),
                       accuracy.command == "copy" ? "copies" : accuracy.command + "s");
}

FindingKind member_for(const FindingKind& family, const Accuracy& accuracy) {
    return family.named(
        accuracy.of_kernels() ? accuracy.timer.id : accuracy.timer.id + "/" + accuracy.command,
        fmt::format("a {}'s {} time", accuracy.command, accuracy.timer.words));
}

Finding bias_finding(const FindingKind& kind, const Accuracy& accuracy) {
    const Estimate bias = accuracy.bias();
    Finding finding = kind.estimated(bias);
    finding.verdict = Grade::limited;
    finding.key = accuracy.of_kernels() && accuracy.timer.times_every_command();
    finding.details["method"] = accuracy.own_clock_bias_ns.empty() ? std::string("portable") : "own_clock";
    finding.summary =
        fmt::format("{} are {} too {}{}.", timings_of(accuracy), show_time(std::abs(bias.value)),
                    bias.value < 0 ? "short" : "long", accuracy.timer.proviso());
    const std::optional<Estimate> raw = shortest_within(accuracy.raw, 0.01);
    const std::optional<Estimate> corrected = shortest_within(accuracy.corrected, 0.01);
    if (raw && corrected && corrected->value < raw->value) {
        finding.remedy =
            fmt::format("For 1%, time work above {}, or subtract the bias and time work above {}.",
                        show_time(raw->value), show_time(corrected->value));
    } else if (!raw && !accuracy.of_kernels() && accuracy.timer.channel == Channel::host) {
        finding.remedy =
            "Host time is what a transfer costs a program. It does not grow in step with the size, "
            "so do not read the bus's speed from it.";
    } else {
        finding.remedy = raw ? fmt::format("For 1%, time work above {}.", show_time(raw->value))
                             : "Time longer work; the trust map shows the error at each length.";
    }
    return finding;
}

Finding noise_finding(const FindingKind& kind, const Accuracy& accuracy) {
    Finding finding = kind.estimated(estimate_positive(accuracy.noise_ns));
    finding.summary = fmt::format("{} scatter by {} when the work is short.", timings_of(accuracy),
                                  show_scatter(*finding.value));
    return finding;
}

Finding floor_finding(const FindingKind& kind, const Accuracy& accuracy, Correction correction) {
    const bool raw = correction == Correction::none;
    const ErrorCurve& curve = raw ? accuracy.raw : accuracy.corrected;
    if (curve.empty()) {
        return kind.no_answer(fmt::format("{} hardly grow with the size, so there is no duration to read.",
                                          timings_of(accuracy)));
    }
    Finding finding = kind.finding();
    std::vector<std::string> reached;
    for (const double tolerance : tolerances) {
        const std::optional<Estimate> shortest = shortest_within(curve, tolerance);
        finding.value = shortest ? std::optional(shortest->value) : std::nullopt;
        finding.interval = shortest ? shortest->interval : std::nullopt;
        if (shortest) {
            finding.details[fmt::format("within_{}_percent_ns", std::lround(100 * tolerance))] =
                shortest->value;
            reached.insert(reached.begin(),
                           fmt::format("{} from {}", show_percent(tolerance), show_time(shortest->value)));
        }
    }
    if (const std::optional<double> error = error_at(curve, short_kernel_ns)) {
        finding.details[short_kernel_error] = *error;
    }
    // The bias carries the warning. A floor is the answer, unless there is none.
    finding.verdict = finding.value ? Grade::trusted : Grade::limited;
    const std::string subject = timings_of(accuracy) + (raw ? "" : ", less the bias,");
    const std::string longest = show_time(curve.back().duration_ns);
    finding.summary =
        reached.empty() ? fmt::format("{} are not within 10% at {}, the longest measured.", subject, longest)
                        : fmt::format("{} are within {}{}.", subject, fmt::join(reached, ", "),
                                      finding.value ? "" : fmt::format("; not within 1% up to {}", longest));
    if (raw && accuracy.of_kernels() && accuracy.timer.times_every_command()) {
        finding.headline = finding.value ? fmt::format("{} time is good to 1% for kernels above {}",
                                                       accuracy.timer.words, show_time(*finding.value))
                                         : fmt::format("{} time is not good to 1% even at {}",
                                                       accuracy.timer.words, longest);
    }
    return finding;
}

Finding without_own_clock(const FindingKind& kind, const Accuracy& accuracy) {
    if (accuracy.own_clock_refusal.empty()) {
        return kind.not_measured(
            "This device's kernels have no steady clock of their own, so the chain is the only method.");
    }
    Finding finding = kind.not_measured(
        "The kernel that reads the device's clock did not build, so the chain is the only method.",
        "The compiler's message is this finding's `build_log` in findings.json.");
    finding.details["build_log"] = accuracy.own_clock_refusal;
    return finding;
}

// The two methods share no assumption, so their agreement vouches for the portable one.
Findings method_findings(const Accuracy& accuracy) {
    constexpr double close_ns = 500;
    constexpr double close_share = 0.1;
    const std::string& timer = accuracy.timer.id;
    Finding chain = chain_bias_kind.named(timer).estimated(estimate(accuracy.chain_bias_ns));
    chain.summary = fmt::format("By a chain of steps whose work is known, the bias of {} time is {}.", timer,
                                show_time(*chain.value));
    if (accuracy.own_clock_bias_ns.empty()) {
        return {chain, without_own_clock(own_bias_kind.named(timer), accuracy),
                without_own_clock(agreement_kind.named(timer), accuracy)};
    }
    Finding own = own_bias_kind.named(timer).estimated(estimate(accuracy.own_clock_bias_ns));
    own.summary =
        fmt::format("By the kernel's own clock, the bias of {} time is {}.", timer, show_time(*own.value));

    Finding agreement = agreement_kind.named(timer).estimated(
        estimate(Rung{accuracy.chain_bias_ns, accuracy.own_clock_bias_ns}.errors_ns()));
    const double gap_ns = std::abs(*agreement.value);
    const bool agree = gap_ns <= std::max(close_ns, close_share * std::abs(*own.value));
    agreement.verdict = agree ? Grade::trusted : Grade::limited;
    agreement.summary =
        fmt::format("The chain and the kernel's own clock {} {} on the bias of {} time: {} and {}.",
                    agree ? "agree within" : "differ by", show_time(gap_ns), timer, show_time(*chain.value),
                    show_time(*own.value));
    agreement.remedy =
        agree ? "" : "The bias depends on the kernel's length or on load; allow that much for it.";
    return {chain, own, agreement};
}

}  // namespace

Finding untrusted_event_finding(const FindingKind& kind) {
    Finding finding =
        kind.not_measured("The event timer is untrusted: it showed a fault in this run.", "Use host time.");
    finding.verdict = Grade::untrusted;
    return finding;
}

// A timer that takes more effort is named only where it reaches clearly shorter kernels than the easier ones.
Finding choice_finding(const std::vector<Accuracy>& all) {
    constexpr double clearly_shorter = 0.8;
    std::vector<const Accuracy*> easiest_first;
    for (const Accuracy& accuracy : all) {
        if (accuracy.of_kernels()) {
            easiest_first.push_back(&accuracy);
        }
    }
    std::ranges::stable_sort(easiest_first, {},
                             [](const Accuracy* accuracy) { return accuracy->timer.method; });
    Finding finding = choice_kind.finding({.key = true});
    std::vector<std::string> steps;
    const auto offer = [&](const Accuracy& accuracy, const ErrorCurve& curve, const char* how) {
        const std::optional<Estimate> shortest = shortest_within(curve, 0.01);
        if (shortest && (!finding.value || shortest->value < clearly_shorter * *finding.value)) {
            finding.value = shortest->value;
            finding.interval = shortest->interval;
            steps.push_back(
                fmt::format("{} time{} from {}", accuracy.timer.words, how, show_time(shortest->value)));
        }
    };
    for (const Accuracy* accuracy : easiest_first) {
        offer(*accuracy, accuracy->raw, "");
    }
    // Subtracting takes the same effort for all, so only the best is named.
    const auto reach = [](const Accuracy* accuracy) {
        return shortest_within(accuracy->corrected, 0.01).value_or(Estimate{.value = INFINITY}).value;
    };
    const Accuracy* best = std::ranges::min(easiest_first, {}, reach);
    offer(*best, best->corrected, " less its bias");
    if (steps.empty()) {
        return choice_kind.no_answer("No timer read a kernel within 1%.");
    }
    finding.summary =
        fmt::format("These read a kernel within 1%, with the easiest first: {}.", fmt::join(steps, "; "));
    return finding;
}

Findings accuracy_findings(const Accuracy& accuracy) {
    const FindingKind* compared = accuracy.of_kernels() ? accuracy.timer.compared_bias : nullptr;
    const FindingKind bias = compared != nullptr ? *compared : member_for(bias_kind, accuracy);
    const FindingKind noise =
        compared == &event_bias_kind ? event_noise_kind : member_for(noise_kind, accuracy);
    const FindingKind raw = member_for(floor_kind, accuracy);
    const FindingKind corrected = member_for(corrected_kind, accuracy);
    Findings findings;
    if (accuracy.ladders.empty()) {
        for (const FindingKind& kind : {bias, noise, raw, corrected}) {
            findings.push_back(accuracy.untrusted ? untrusted_finding(kind, accuracy.timer)
                                                  : kind.not_measured(accuracy.why_missing));
        }
        if (accuracy.untrusted && compared == &event_bias_kind) {
            findings.front().headline = "the event timer is untrusted";
        }
        return findings;
    }
    findings = {bias_finding(bias, accuracy), floor_finding(raw, accuracy, Correction::none),
                floor_finding(corrected, accuracy, Correction::subtract_bias),
                noise_finding(noise, accuracy)};
    if (accuracy.of_kernels() && accuracy.timer.times_every_command()) {
        append(findings, method_findings(accuracy));
    }
    return findings;
}

}  // namespace tickproof::suites::timers
