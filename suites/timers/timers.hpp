#pragma once

// How far can host time and event time be trusted, for which commands and durations?

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "judge/events/accuracy.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::timers {

inline MetricRule event_rule(double tolerance, double least_change_ns = 0) {
    return {.aspect = Aspect::timer,
            .place = Place::timer,
            .tolerance = tolerance,
            .least_change = least_change_ns,
            .by_events = true};
}

// A bias follows the host's speed from run to run. Where two drivers alternate, far less can be told apart.
inline MetricRule bias_rule(double least_change_ns) {
    MetricRule rule = event_rule(0.2, least_change_ns);
    rule.paired_tolerance = 0.05;
    rule.paired_least_change = 200;
    return rule;
}

// A robust spread is zero when most readings fall on one step of the timer.
inline std::string show_scatter(double spread_ns) {
    return spread_ns < 1 ? "less than one step" : show_time(spread_ns);
}

// What comparisons judge. The bias and the scatter are those of kernels.
inline const FindingKind event_bias_kind{"event/bias", "ns", "the event timer's bias", bias_rule(0)};
inline const FindingKind gated_bias_kind{"gated/bias", "ns", "the bias of a gated pair", bias_rule(300),
                                         cuda_api};
inline const FindingKind graph_bias_kind{"graph/bias", "ns", "the bias of a graph replay", bias_rule(300),
                                         cuda_api};
inline const FindingKind cupti_bias_kind{"cupti/bias", "ns", "the bias of CUPTI's records", bias_rule(300),
                                         cuda_api};
inline const FindingKind event_noise_kind{"event/noise", "ns", "the event timer's scatter", event_rule(1)};
inline const FindingKind tick_kind{"event/tick", "ns", "the event timer's tick", event_rule(0.5, 20)};
inline const FindingKind profiling_kind{
    "profiling_cost", "ns", "the cost of profiling",
    MetricRule{
        .aspect = Aspect::timer, .place = Place::timer, .tolerance = 0.2, .least_change = 2 * microsecond}};

// Of a timer and a command: "host/bias" for kernels, "host/copy/bias" for the rest.
inline const FindingKind bias_kind{"*/bias", "ns", "the bias of *"};
inline const FindingKind noise_kind{"*/noise", "ns", "the scatter of *"};
inline const FindingKind floor_kind{"*/floor", "ns", "the 1% floor of *"};
inline const FindingKind corrected_kind{"*/floor_corrected", "ns", "the 1% floor of *, less the bias"};

// Of a timer.
inline const FindingKind chain_bias_kind{"*/bias_chain", "ns", "the * timer's bias by the dependent chain"};
inline const FindingKind own_bias_kind{"*/bias_own_clock", "ns", "the * timer's bias by the kernel's clock"};
inline const FindingKind agreement_kind{"*/bias_agreement", "ns", "the gap between the * timer's two biases"};
inline const FindingKind marker_bias_kind{"*/marker/bias", "ns", "the * time of a marker"};
inline const FindingKind marker_noise_kind{"*/marker/noise", "ns", "the scatter of a marker's * time"};

// Of a stamp or a command.
inline const FindingKind stamp_tick_kind{"event/tick_*", "ns", "the tick of *"};
inline const FindingKind command_tick_kind{"event/*/tick", "ns", "the tick of a *'s stamps"};
inline const FindingKind growth_kind{"event/*/rate", "ratio", "the growth of a *'s event time"};
inline const FindingKind uncovered_kind{"event/*/uncovered", "ns", "the host time outside a *'s event"};

inline const FindingKind aged_tick_kind{"event/tick_aged", "ns", "the event timer's tick in an old context"};
inline const FindingKind rate_kind{"event/rate", "ratio", "the event clock's rate"};
inline const FindingKind ageing_kind{"event/ageing", "ns", "the time that the event clock stayed sound"};
inline const FindingKind marker_pair_kind{"event/marker/around", "ns", "what markers around a kernel add"};
inline const FindingKind host_tick_kind{"host/tick", "ns", "the host timer's tick"};
inline const FindingKind unwaited_kind{"host/unwaited", "ns", "a kernel's host time without a wait"};

inline const FindingKind cupti_times_kind{"cupti/times", "events",
                                          "the number of CUPTI's times that are wrong"};
inline const FindingKind choice_kind{"choice", "ns", "the shortest kernel that some timer reads within 1%"};

// One way in which users time a command.
struct Timer {
    std::string id;     // in findings' ids
    std::string words;  // before "time" or "timings"
    std::string title;  // of its rows in the trust map
    Channel channel = Channel::event;
    TimingMethod method = TimingMethod::events;  // under which its kernels run
    const FindingKind* compared_bias = nullptr;

    // Under OpenCL, the host clock and the events time the same launches.
    std::string kernel_jobs() const { return method == TimingMethod::events ? "kernel" : id + "/kernel"; }
    // OpenCL's host bias is measured with profiling on, and is smaller on a queue without it.
    const char* proviso() const {
        return channel == Channel::host && method == TimingMethod::events ? " on a queue with profiling" : "";
    }
    // The others time only kernels.
    bool times_every_command() const { return method == TimingMethod::events || channel == Channel::host; }
};

// The event timer first, and the host clock second.
const std::vector<Timer>& timers_of(const Device& device);

// Kernels first.
std::span<const char* const> commands_of(const Device& device);

inline constexpr std::array tolerances{0.10, 0.05, 0.01};

// One timer's readings of one kind of command.
struct Accuracy {
    Timer timer;
    std::string command;
    bool untrusted = false;
    std::string why_missing;  // when there are no ladders
    std::vector<Ladder> ladders;
    std::vector<double> noise_ns;           // these three have one entry a process
    std::vector<double> chain_bias_ns;      // by the portable method
    std::vector<double> own_clock_bias_ns;  // empty where kernels have no clock
    std::string own_clock_refusal;          // the build log, where the kernel that reads it did not build
    ErrorCurve raw;
    ErrorCurve corrected;

    bool of_kernels() const { return command == "kernel"; }
    Estimate bias() const { return estimate(own_clock_bias_ns.empty() ? chain_bias_ns : own_clock_bias_ns); }
};

Jobs plan(const Planning& planning);

inline std::string longest_job(const std::string& command) {
    return command + (command == "kernel" ? "/long" : "/large");
}

// How much event time grows when host time does, in that job. Empty when no command lasts long enough.
std::optional<Estimate> event_growth(const Readings& readings, const std::string& command);
constexpr double growth_tolerance = 0.01;

Accuracy measure_accuracy(const Readings& readings, const Timer& timer, const std::string& command);

// Bias, noise and floors.
Findings accuracy_findings(const Accuracy& accuracy);

// Which of CUDA's timers to use at which duration.
Finding choice_finding(const std::vector<Accuracy>& all);

// Ticks and rates.
Findings clock_findings(const Readings& readings);

// Does the event clock stay sound in a context that lives long? Both are empty unless the profile asks.
Jobs ageing_jobs(const ChainCalibration& chain, const Profile& profile);
Findings ageing_findings(const Readings& readings);

// The report answers for one case by name.
constexpr double short_kernel_ns = 20e3;
constexpr const char* short_kernel_error = "error_at_20_us";  // a floor's detail

// As a share of the duration, interpolated on logarithmic axes. Empty outside what was measured.
std::optional<double> error_at(const ErrorCurve& curve, double duration_ns);

// The trust map and the evidence for it.
std::vector<Figure> accuracy_figures(const std::vector<Accuracy>& all);

// Which timer serves from what duration, and what becomes of a short kernel.
Answer timer_answer(const Readings& readings, const Findings& findings);

// Like one that was not measured, it has no value and no unit.
Finding untrusted_event_finding(const FindingKind& kind);

}  // namespace tickproof::suites::timers
