#include "tools/python/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "judge/series/steady_state.hpp"
#include "model/units.hpp"

namespace tickproof::python {
namespace {

// Successive calls are correlated, so the interval comes from this many stretches of them.
constexpr std::size_t stretches = 10;
// Over what one launch from Python costs the host.
constexpr double usual_call_ns = 100 * microsecond;

template <typename Items, typename Read>
std::vector<double> each_of(const Items& items, Read read) {
    std::vector<double> values(items.size());
    std::ranges::transform(items, values.begin(), read);
    return values;
}

std::vector<double> event_times(std::span<const PairedCall> calls) {
    return each_of(calls, [](const PairedCall& paired) { return paired.call.event_ns.value_or(0); });
}

// A transfer has a bias of its own, which no kernel shows.
bool is_corrected(std::span<const PairedCall> calls) {
    return std::ranges::all_of(calls, [](const PairedCall& paired) { return paired.call.only_kernels; });
}

std::vector<double> biases(std::span<const PairedCall> calls) {
    return each_of(calls, [corrected = is_corrected(calls)](const PairedCall& paired) {
        return corrected ? paired.reference_ns - paired.reference_length_ns : 0;
    });
}

// The corrected time in each stretch.
std::vector<double> stretch_times(std::span<const PairedCall> calls) {
    const std::vector<double> raw_ns = event_times(calls);
    const std::vector<double> bias_ns = biases(calls);
    // With four calls or more, a stretch's middle half leaves a stall out.
    const std::size_t count = std::clamp<std::size_t>(calls.size() / 4, stretches / 2, stretches);
    std::vector<double> times_ns = each_of(blocks_of(raw_ns, count), middle_half);
    std::ranges::transform(times_ns, each_of(blocks_of(bias_ns, count), middle_half), times_ns.begin(),
                           std::minus());
    return times_ns;
}

// The interval's width is that of the stretches' mean. Its centre is the middle half of all the calls, which
// a disturbed stretch does not move.
Estimate time_of(std::span<const PairedCall> calls) {
    const double margin_ns = margin_of(estimate(stretch_times(calls)));
    const double time_ns = middle_half(event_times(calls)) - middle_half(biases(calls));
    return {.value = time_ns, .interval = {{time_ns - margin_ns, time_ns + margin_ns}}};
}

double tick_of(const Calibration& calibration) {
    return calibration.ticks.of(Stamp::end);
}

// Collects the reasons against one function's time.
class Judge {
public:
    Judge(const ObservedFunction& function, const Observations& seen, const Device& device,
          const Calibration& calibration)
        : function_(function),
          seen_(seen),
          device_(device),
          calibration_(calibration),
          raw_ns_(event_times(function.calls)),
          time_(with_correction_error(time_of(function.calls), tick_of(calibration))),
          result_{.raw_ns = middle_half(raw_ns_),
                  .bias_ns = middle_half(biases(function.calls)),
                  .call_ns = median(
                      each_of(function.calls, [](const PairedCall& paired) { return paired.call.call_ns; })),
                  .in_stream_ns = function.in_stream_ns,
                  .discarded = function.discarded,
                  .timer = function.gated ? TimingMethod::gated : TimingMethod::events} {}

    FunctionTime judge(double precision) && {
        const double idle_share = share_without_work();
        const bool has_time = idle_share < 0.5;
        check_streams();
        check_work(idle_share);
        if (has_time) {
            check_host();
            check_precision(precision);
            check_series();
            check_throttling();
            report_time();
        } else {
            result_.raw_ns.reset();
        }
        std::ranges::stable_sort(result_.reasons, std::greater(), &Reason::grade);
        result_.grade = result_.reasons.empty() ? Grade::trusted : result_.reasons.front().grade;
        return std::move(result_);
    }

private:
    void add(const char* id, Grade grade, std::string text) {
        result_.reasons.push_back({id, grade, std::move(text)});
    }

    // No time is below zero, although the correction's error can take an estimate there.
    void report_time() {
        const double margin_ns = margin_of(time_);
        const double time_ns = std::max(0.0, time_.value);
        result_.time_ns = {.value = time_ns,
                           .interval = {{std::max(0.0, time_ns - margin_ns), time_ns + margin_ns}}};
        result_.samples_ns =
            each_of(raw_ns_, [&](double raw_ns) { return std::max(0.0, raw_ns - result_.bias_ns); });
    }

    // Without stamps, a call that launches nothing reads nearer to an empty pair of events than to an empty
    // kernel. Empty where the timer cannot tell those two apart.
    std::optional<double> least_reading_of_work_ns() const {
        constexpr double least_gap_ticks = 4;
        const double gap_ns = result_.bias_ns - median(seen_.empty_pair_ns);
        return function_.gated && gap_ns > least_gap_ticks * tick_of(calibration_)
                   ? std::optional(result_.bias_ns - gap_ns / 2)
                   : std::nullopt;
    }

    // Failing that, work is what reads longer than an empty kernel can.
    bool shows_no_work(const TimedCall& call) const {
        if (!call.event_ns || device_.capabilities.stamps) {
            return !call.event_ns;
        }
        return *call.event_ns < least_reading_of_work_ns().value_or(
                                    function_.gated ? result_.bias_ns + 2 * tick_of(calibration_) : 0);
    }

    double share_without_work() const {
        return mean(each_of(function_.calls, [this](const PairedCall& paired) {
            return shows_no_work(paired.call) ? 1.0 : 0.0;
        }));
    }

    // A first call also meets cold caches and low clocks. It may load its code, and on a CPU fault its pages
    // in.
    double longest_innocent_first_call_ns() const {
        const double usual_ns = std::max(middle_half(raw_ns_), result_.bias_ns);
        if (device_.kind == DeviceKind::cpu) {
            return 10 * usual_ns + 20 * millisecond;
        }
        return 4 * usual_ns + (function_.first_call.forced ? 100.0 : 20.0) * microsecond;
    }

    void check_work(double idle_share) {
        constexpr double most_idle_share = 0.1;
        const TimedCall& first = function_.first_call;
        const bool worked_only_at_first =
            idle_share > most_idle_share && !first.forced && !shows_no_work(first);
        if (first.busy_ns > longest_innocent_first_call_ns() || worked_only_at_first) {
            add("stops_working", Grade::untrusted,
                fmt::format(
                    "The first call kept the device busy for {}, and later ones do far less. If the "
                    "function uses up its input or keeps its result, undo that in `setup`. If the first "
                    "call only prepares something, make it before timing.",
                    show_time(std::max(0.0, first.busy_ns - result_.bias_ns))));
        }
        if (idle_share > most_idle_share) {
            add("no_work", Grade::untrusted,
                fmt::format("{} of the calls {}.", show_percent(idle_share),
                            device_.capabilities.stamps
                                ? "returned no new event of this queue. Return the events of what is enqueued"
                                : "launched nothing that this timer shows on this stream. See that the data "
                                  "is on the GPU, and that "
                                  "the stream is the current one"));
        }
    }

    void check_streams() {
        if (works_elsewhere(function_, device_)) {
            add("other_stream", Grade::untrusted,
                device_.capabilities.stamps
                    ? "Some of the work is on another queue, or its event is not returned, so the time "
                      "leaves it "
                      "out. Enqueue it all on this queue, and return every event."
                    : "The function, or another thread, leaves work on another stream, so the time leaves it "
                      "out. Make that stream wait for this one before the work, and this one wait for it "
                      "after.");
        } else if (!std::ranges::any_of(function_.probes,
                                        [](const Probe& probe) { return probe.call.held_other_queues; })) {
            result_.unchecked.emplace_back(device_.capabilities.stamps ? "work on other queues"
                                                                       : "short work on other streams");
        }
    }

    void check_host() {
        const std::string times = fmt::format("A call takes the host {}", show_time(result_.call_ns));
        if (function_.gated) {
            if (prompt_call_ns(function_) > time_.value + usual_call_ns) {
                add("host_bound", Grade::limited,
                    times +
                        ", so it cannot keep the device fed, and a loop of calls is slower than this time. "
                        "Make fewer launches, or replay a graph.");
            }
            return;
        }
        add("ungated", Grade::limited,
            "The function waits for the device: it synchronizes, allocates or fills the launch queue. So it "
            "was "
            "timed by plain events, without the gate. Move that part into `setup`.");
        // One command's own stamps hold none of the host's time.
        const bool one_command = std::ranges::all_of(function_.calls, [](const PairedCall& paired) {
            return paired.call.busy_ns == paired.call.event_ns;
        });
        if (!one_command && result_.call_ns > widest_trusted_margin * time_.value) {
            add("host_bound", Grade::untrusted,
                times +
                    ", and the device may wait for the host for any part of that, which the time includes.");
        }
    }

    void check_precision(double precision) {
        if (!is_corrected(function_.calls)) {
            add("uncorrected", Grade::limited,
                "Some commands are not kernels, so the timer's bias is not known and is left in.");
        } else if (is_too_short(time_.value, result_.bias_ns, tick_of(calibration_))) {
            add("too_short", Grade::limited,
                "The work is too short for this timer. Give each call more work.");
            return;
        } else if (!calibration_.own_clock_rate && is_rough_bias(time_.value, result_.bias_ns)) {
            add("rough_bias", Grade::limited,
                "Kernels here have no clock of their own, and the bias is over a fifth of this time, so it "
                "may be a few percent off. Give each call more work.");
        }
        if (precision > 0 && margin_of(time_) > precision * time_.value) {
            add("imprecise", Grade::limited,
                fmt::format("The interval did not come within ±{}. Raise `time_limit`. It is never narrower "
                            "than the largest of the timer's tick, 0.12 µs and 0.1%.",
                            show_percent(precision)));
        } else if (precision == 0 && margin_of(time_) > widest_trusted_margin * time_.value) {
            add("noisy", Grade::limited,
                fmt::format("The interval is wider than ±{}. Use a quieter machine, or give a `precision` to "
                            "sample for longer.",
                            show_percent(widest_trusted_margin)));
        }
    }

    void check_series() {
        // Beyond this, the middle half is no fair picture of the calls.
        constexpr double uneven_ratio = 2;
        const double long_ns = uneven_ratio * median(raw_ns_);
        if (quantile(raw_ns_, 0.92) > long_ns || mean(raw_ns_) > (median(raw_ns_) + long_ns) / 2 ||
            (function_.gated && function_.longest_discarded_ns > long_ns + usual_call_ns)) {
            add("uneven", Grade::limited,
                fmt::format(
                    "Some calls take up to {}, which the time leaves out. Look at the samples.",
                    show_time(std::max(maximum(raw_ns_), function_.longest_discarded_ns) - result_.bias_ns)));
        }
        const std::optional<SeriesShape> shape = classify_series(raw_ns_);
        if (shape && (!shape->discard || 4 * *shape->discard > raw_ns_.size())) {
            add("unsteady", Grade::limited,
                as_sentence(describe_shape("the raw times", *shape, "ns")) +
                    " Warm the device up first, or look for other load.");
        }
    }

    void check_throttling() {
        std::optional<unsigned> throttles;
        for (const Telemetry& reading : seen_.telemetry) {
            if (reading.throttles) {
                throttles = throttles.value_or(0) | *reading.throttles;
            }
        }
        if (!throttles) {
            result_.unchecked.emplace_back("throttling");
        } else if (*throttles != 0) {
            add("throttled", Grade::limited,
                fmt::format("The GPU was throttled ({}), so the time shows the card's limits. Check its "
                            "cooling and power limit.",
                            fmt::join(throttle_names(*throttles), ", ")));
        }
    }

    const ObservedFunction& function_;
    const Observations& seen_;
    const Device& device_;
    const Calibration& calibration_;
    std::vector<double> raw_ns_;
    Estimate time_;
    FunctionTime result_;
};

}  // namespace

FunctionTime judge_function(const ObservedFunction& function, const Observations& seen, const Device& device,
                            const Calibration& calibration, double precision) {
    return Judge(function, seen, device, calibration).judge(precision);
}

std::optional<TimeRatio> judge_ratio(const ObservedFunction& above, const ObservedFunction& below) {
    const auto beside = [](const ObservedFunction& own, const ObservedFunction& other) {
        std::vector<PairedCall> shared;
        std::ranges::set_intersection(own.calls, other.calls, std::back_inserter(shared), {},
                                      &PairedCall::block, &PairedCall::block);
        return shared;
    };
    std::vector<double> ratios = stretch_times(beside(above, below));
    const std::vector<double> below_ns = stretch_times(beside(below, above));
    if (!(minimum(ratios) > 0 && minimum(below_ns) > 0)) {
        return std::nullopt;
    }
    std::ranges::transform(ratios, below_ns, ratios.begin(), std::divides());
    return judge_ratios(ratios);
}

double prompt_call_ns(const ObservedFunction& function) {
    return minimum(each_of(function.calls, [](const PairedCall& paired) { return paired.call.call_ns; }));
}

bool could_narrow(const ObservedFunction& function, const Calibration& calibration, double precision) {
    const Estimate sampled = time_of(function.calls);
    const double margin_ns = margin_of(with_correction_error(sampled, tick_of(calibration)));
    // The rest of the interval is the correction's own error.
    return sampled.value > 0 && margin_ns > precision * sampled.value && margin_of(sampled) > margin_ns / 4;
}

// With every queue held, work elsewhere either outlasts the timed work, which the host sees, or runs beside
// it and slows it down. The host can only be late, so the least of each counts.
bool works_elsewhere(const ObservedFunction& function, const Device& device) {
    if (std::ranges::any_of(function.calls, [](const PairedCall& paired) { return paired.call.elsewhere; })) {
        return true;
    }
    const std::vector<double> usual_ns = event_times(function.calls);
    // Stamps show only the commands whose events were returned, so a far longer wait was for others.
    if (!function.gated && device.capabilities.stamps &&
        prompt_call_ns(function) > 2 * median(usual_ns) + 5 * usual_call_ns) {
        return true;
    }
    // Without a gate, the work is under way before the host begins to wait.
    const auto lag_of = [&](const TimedCall& call) {
        return function.gated ? call.wait_ns - call.event_ns.value_or(0) : call.finish_ns;
    };
    std::vector<double> lag_ns;
    std::vector<double> reference_lag_ns;
    std::vector<double> held_ns;
    std::vector<double> cost_of_holding_ns;
    for (const auto& [call, reference, usual_reference] : function.probes) {
        reference_lag_ns.push_back(lag_of(reference));
        cost_of_holding_ns.push_back(reference.event_ns.value() - usual_reference.event_ns.value());
        if (!call.forced) {
            lag_ns.push_back(lag_of(call));
            held_ns.push_back(call.held_other_queues ? call.event_ns.value_or(0) : 0);
        }
    }
    // A function that blocks only while the other queues are held is waiting for one of them.
    if (lag_ns.empty()) {
        return !function.probes.empty() && function.probes.front().call.held_other_queues;
    }
    // A CPU device wakes more threads for the caller's kernel than for the reference.
    const double reference_lags = device.kind == DeviceKind::cpu ? 4 : 1.25;
    const double allowance_ns = 4 * microsecond + widest_trusted_margin * median(usual_ns);
    return minimum(lag_ns) > reference_lags * minimum(reference_lag_ns) + allowance_ns ||
           minimum(held_ns) >
               quantile(usual_ns, 0.9) + std::max(0.0, median(cost_of_holding_ns)) + allowance_ns;
}

}  // namespace tickproof::python
