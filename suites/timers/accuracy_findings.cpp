#include <cmath>

#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

// "Event timings of copies"
std::string timings_of(const Accuracy& accuracy) {
    return fmt::format("{} timings of {}", accuracy.timer == "event" ? "Event" : "Host",
                       accuracy.command == "copy" ? "copies" : accuracy.command + "s");
}

Finding bias_finding(const Accuracy& accuracy) {
    const Estimate bias = accuracy.bias();
    Finding finding = estimated(accuracy.id("bias"), bias, "ns");
    finding.verdict = Grade::limited;
    finding.key = accuracy.command == "kernel";
    finding.details["method"] = accuracy.own_clock_bias_ns.empty() ? std::string("portable") : "own_clock";
    finding.summary = fmt::format("{} are {} too {}.", timings_of(accuracy), show_time(std::abs(bias.value)),
                                  bias.value < 0 ? "short" : "long");
    const std::optional<Estimate> raw = shortest_within(accuracy.raw, 0.01);
    const std::optional<Estimate> corrected = shortest_within(accuracy.corrected, 0.01);
    if (raw && corrected && corrected->value < raw->value) {
        finding.remedy =
            fmt::format("For 1%, time work above {}, or subtract the bias and time work above {}.",
                        show_time(raw->value), show_time(corrected->value));
    } else {
        finding.remedy = raw ? fmt::format("For 1%, time work above {}.", show_time(raw->value))
                             : "Subtract it, or time longer work.";
    }
    return finding;
}

Finding noise_finding(const Accuracy& accuracy) {
    Finding finding = estimated(accuracy.id("noise"), estimate_positive(accuracy.noise_ns), "ns");
    finding.summary = fmt::format("{} scatter by {} when the work is short.", timings_of(accuracy),
                                  show_time(*finding.value));
    return finding;
}

Finding floor_finding(const Accuracy& accuracy, Correction correction) {
    const bool raw = correction == Correction::none;
    const ErrorCurve& curve = raw ? accuracy.raw : accuracy.corrected;
    const std::string id = accuracy.id(raw ? "floor" : "floor_corrected");
    if (curve.empty()) {
        return no_answer(id, fmt::format("{} hardly grow with the size, so there is no duration to read.",
                                         timings_of(accuracy)));
    }
    Finding finding{.id = id, .verdict = Grade::limited, .unit = "ns"};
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
    const std::string subject = timings_of(accuracy) + (raw ? "" : ", less the bias,");
    const std::string longest = show_time(curve.back().duration_ns);
    finding.summary =
        reached.empty() ? fmt::format("{} are not within 10% at {}, the longest measured.", subject, longest)
                        : fmt::format("{} are within {}{}.", subject, fmt::join(reached, ", "),
                                      finding.value ? "" : fmt::format("; not within 1% up to {}", longest));
    if (raw && accuracy.command == "kernel") {
        finding.headline = finding.value
                               ? fmt::format("{} time is good to 1% for kernels above {}", accuracy.timer,
                                             show_time(*finding.value))
                               : fmt::format("{} time is not good to 1% even at {}", accuracy.timer, longest);
    }
    return finding;
}

// The two methods share no assumption, so their agreement vouches for the portable one.
Findings method_findings(const Accuracy& accuracy) {
    constexpr double close_ns = 500;
    constexpr double close_share = 0.1;
    Finding chain = estimated(accuracy.id("bias_chain"), estimate(accuracy.chain_bias_ns), "ns");
    chain.summary = fmt::format("By the dependent chain, the bias of {} time is {}.", accuracy.timer,
                                show_time(*chain.value));
    if (accuracy.own_clock_bias_ns.empty()) {
        const std::string reason =
            "This device's kernels have no steady clock of their own, so the chain is the only method.";
        return {chain, not_measured(accuracy.id("bias_own_clock"), reason),
                not_measured(accuracy.id("bias_agreement"), reason)};
    }
    Finding own = estimated(accuracy.id("bias_own_clock"), estimate(accuracy.own_clock_bias_ns), "ns");
    own.summary = fmt::format("By the kernel's own clock, the bias of {} time is {}.", accuracy.timer,
                              show_time(*own.value));

    Finding agreement =
        estimated(accuracy.id("bias_agreement"),
                  estimate(Rung{accuracy.chain_bias_ns, accuracy.own_clock_bias_ns}.errors_ns()), "ns");
    const double gap_ns = std::abs(*agreement.value);
    const bool agree = gap_ns <= std::max(close_ns, close_share * std::abs(*own.value));
    agreement.verdict = agree ? Grade::trusted : Grade::limited;
    agreement.summary =
        fmt::format("The chain and the kernel's own clock {} {} on the bias of {} time: {} and {}.",
                    agree ? "agree within" : "differ by", show_time(gap_ns), accuracy.timer,
                    show_time(*chain.value), show_time(*own.value));
    agreement.remedy =
        agree ? "" : "The bias depends on the kernel's length or on load; allow that much for it.";
    return {chain, own, agreement};
}

}  // namespace

Finding untrusted_event_finding(std::string id) {
    return {.id = std::move(id),
            .verdict = Grade::untrusted,
            .summary = "The event timer is untrusted: it showed a fault in this run.",
            .remedy = "Use host time."};
}

Findings accuracy_findings(const Accuracy& accuracy) {
    Findings findings;
    if (accuracy.ladders.empty()) {
        for (const char* quantity : {"bias", "noise", "floor", "floor_corrected"}) {
            const std::string id = accuracy.id(quantity);
            findings.push_back(accuracy.untrusted ? untrusted_event_finding(id)
                                                  : not_measured(id, accuracy.why_missing));
        }
        if (accuracy.untrusted && accuracy.command == "kernel") {
            findings.front().headline = "the event timer is untrusted";
        }
        return findings;
    }
    findings = {bias_finding(accuracy), floor_finding(accuracy, Correction::none),
                floor_finding(accuracy, Correction::subtract_bias), noise_finding(accuracy)};
    if (accuracy.command == "kernel") {
        append(findings, method_findings(accuracy));
    }
    return findings;
}

}  // namespace tickproof::suites::timers
