#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

std::string show_floor(const Findings& findings, const FindingKind& kind) {
    const Finding* floor = find_finding(findings, kind.id);
    if (floor != nullptr && floor->verdict == Grade::untrusted) {
        return "faulty";
    }
    return floor != nullptr && floor->verdict == Grade::limited ? "not reached" : kind.shown_in(findings);
}

std::optional<double> short_error(const Findings& findings, const FindingKind& kind) {
    const Finding* floor = find_finding(findings, kind.id);
    return floor == nullptr ? std::nullopt : floor->number(short_kernel_error);
}

// By the first timer that read such a kernel. Empty when none did.
std::string short_kernel_reply(const std::vector<Timer>& timers, const Findings& findings) {
    for (const Timer& timer : timers) {
        const std::optional<double> raw = short_error(findings, floor_kind.named(timer.id));
        const std::optional<double> corrected = short_error(findings, corrected_kind.named(timer.id));
        const FindingKind bias = bias_kind.named(timer.id);
        if (raw && corrected && bias.measured_in(findings) != nullptr) {
            return fmt::format(
                "By {} time, a {} kernel is off by {}. Subtract the bias of {}, and {} is left.", timer.words,
                show_time(short_kernel_ns), show_rough_percent(*raw), bias.shown_in(findings),
                show_rough_percent(*corrected));
        }
    }
    return "";
}

}  // namespace

Answer timer_answer(const Readings& readings, const Findings& findings) {
    const std::vector<Timer>& timers = timers_of(readings.device());
    Answer answer{.question = "Which timer, from what duration?",
                  .reply = short_kernel_reply(timers, findings),
                  .columns = {"Good to 1% above", "As read", "Less the bias"}};
    std::vector<std::string> biases;
    for (const Timer& timer : timers) {
        answer.rows.push_back({capitalised(timer.words) + " time",
                               show_floor(findings, floor_kind.named(timer.id)),
                               show_floor(findings, corrected_kind.named(timer.id))});
        if (const FindingKind bias = bias_kind.named(timer.id); bias.measured_in(findings) != nullptr) {
            biases.push_back(
                fmt::format("{} in {} time{}", bias.shown_in(findings), timer.words, timer.proviso()));
        }
    }
    if (!biases.empty()) {
        answer.summary =
            fmt::format("Every reading of a kernel carries a fixed bias: {}.", fmt::join(biases, ", "));
    }
    if (const Finding* bias = find_finding(findings, event_bias_kind.id);
        bias != nullptr && bias->verdict == Grade::untrusted) {
        answer.reply = "Use host time: the event timer is faulty. " + answer.reply;
    } else if (answer.reply.empty()) {
        answer.reply = fmt::format("No kernel of about {} was timed.", show_time(short_kernel_ns));
    }
    return answer;
}

}  // namespace tickproof::suites::timers
