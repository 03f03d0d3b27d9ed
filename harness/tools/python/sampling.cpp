#include "tools/python/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "counters/gpu/telemetry.hpp"
#include "model/units.hpp"
#include "stats/random.hpp"
#include "tools/python/known_kernels.hpp"
#include "tools/python/verdict.hpp"
#include "workloads/user/cache_flush.hpp"

namespace tickproof::python {
namespace {

// The patience grows fourfold each time that the gate is forced, so a busy host alone seldom forces it
// thrice.
constexpr double first_patience_ns = 10 * millisecond;
constexpr int most_forced_gates = 3;

constexpr std::size_t usual_most_calls = 1000;
constexpr std::size_t most_calls = 100'000;
constexpr std::size_t fewest_calls = 20;
// A function that cannot give the fewest in this time gives only five.
constexpr double slow_function_ns = second;
constexpr std::size_t fewest_slow_calls = 5;

constexpr int blocks_in_a_round = 256;

class Timer {
public:
    double spent_ns() const { return static_cast<double>(host_now_ns() - begin_ns_); }

private:
    std::int64_t begin_ns_ = host_now_ns();
};

class Sampler {
public:
    Sampler(CallerQueue& queue, const Calibration& calibration, const std::vector<Work>& functions,
            const std::function<void()>& setup, const SamplingOptions& options)
        : queue_(queue),
          calibration_(calibration),
          functions_(functions),
          setup_(setup),
          options_(options),
          stopwatch_(queue, calibration),
          states_(functions.size()),
          seen_{.functions = std::vector<ObservedFunction>(functions.size())} {
        try {
            if (options.cold) {
                flush_.emplace(queue.context(), queue.device());
            }
        } catch (const Error& error) {
            throw NoRoomToFlush("make the buffer that empties the caches", error.problem(),
                                "Free 512 MiB of the device's memory.");
        }
    }

    Observations run() && {
        const auto count = static_cast<double>(functions_.size());
        for (std::size_t index = 0; index < functions_.size(); ++index) {
            make_first_calls(index);
        }
        const Timer warm_up;
        take_blocks([&] { return blocks_ > 0 && warm_up.spent_ns() >= count * options_.warmup_ns; });
        for (ObservedFunction& function : seen_.functions) {
            function.calls.clear();
        }

        telemetry_.begin(queue_.device(), trial_, 2);
        telemetry_.note(trial_);
        const Timer timer;
        take_blocks([&] {
            const double each_ns = timer.spent_ns() / count;
            return fewest_taken() >= (each_ns > slow_function_ns ? fewest_slow_calls : fewest_calls) &&
                   (each_ns >= options_.budget_ns || fewest_taken() >= usual_most_calls);
        });
        // Few looks: each is a chance to stop on a lucky interval.
        while (wants_more() && timer.spent_ns() < options_.time_limit_ns && fewest_taken() < most_calls) {
            const std::size_t wanted = 2 * fewest_taken();
            take_blocks([&] {
                return fewest_taken() >= wanted ||
                       (fewest_taken() >= fewest_slow_calls && timer.spent_ns() >= options_.time_limit_ns);
            });
        }
        telemetry_.note(trial_);
        seen_.telemetry = std::move(trial_.telemetry);

        time_empty_pairs();
        for (std::size_t index = 0; index < functions_.size(); ++index) {
            probe(index);
            time_in_stream(index);
        }
        return std::move(seen_);
    }

private:
    struct State {
        double ungated_call_ns = 0;
        double steps = steps_in_a_turn;  // of the reference kernel
    };

    TimedCall call(std::size_t index, const TimingRequest& request) {
        if (setup_) {
            setup_();
        }
        if (flush_) {
            queue_.finish();
            queue_.launch(std::get<op::Launch>(flush_->launch()), {});
        }
        queue_.finish();
        return stopwatch_.time(functions_[index], request);
    }

    TimingRequest request_for(std::size_t index, Gating gating = Gating::queue) const {
        const ObservedFunction& function = seen_.functions[index];
        return {.gating = function.gated ? gating : Gating::none,
                .patience_ns =
                    2 * states_[index].ungated_call_ns + first_patience_ns * std::pow(4, function.discarded),
                .finishes = gating == Gating::context};
    }

    TimedCall reference(KnownKernels& kernels, std::size_t index, Gating gating) {
        queue_.finish();
        return stopwatch_.time([&] { return kernels.launch(whole_turns(states_[index].steps)); },
                               request_for(index, gating));
    }

    // The first may compile and load; the second shows how long a call takes when nothing holds it.
    void make_first_calls(std::size_t index) {
        seen_.functions[index].first_call = call(index, {Gating::queue, first_patience_ns, true});
        states_[index].ungated_call_ns = call(index, {Gating::none, 0, true}).call_ns;
    }

    std::size_t fewest_taken() const {
        return std::ranges::min(seen_.functions | std::views::transform([](const ObservedFunction& function) {
                                    return function.calls.size();
                                }));
    }

    bool wants_more() const {
        return options_.precision > 0 && std::ranges::any_of(seen_.functions, [&](const auto& function) {
                   return could_narrow(function, calibration_, options_.precision);
               });
    }

    // In rounds, after each of which the references' own lengths are read back.
    void take_blocks(const std::function<bool()>& enough) {
        std::vector<std::size_t> order(functions_.size());
        std::iota(order.begin(), order.end(), 0);
        while (!enough()) {
            KnownKernels kernels(queue_, calibration_, blocks_in_a_round * static_cast<int>(order.size()));
            const std::size_t first_block = blocks_;
            std::vector<std::size_t> slots(blocks_in_a_round * order.size());
            for (std::size_t block = 0; block < blocks_in_a_round && !enough(); ++block, ++blocks_) {
                shuffle(order, random_);
                for (const std::size_t index : order) {
                    slots[block * order.size() + index] = kernels.launches();
                    take_pair(kernels, index);
                }
            }
            const std::vector<double> lengths_ns = kernels.lengths_ns();
            for (std::size_t index = 0; index < order.size(); ++index) {
                for (PairedCall& paired : seen_.functions[index].calls | std::views::reverse) {
                    if (paired.block < first_block) {
                        break;
                    }
                    paired.reference_length_ns =
                        lengths_ns[slots[(paired.block - first_block) * order.size() + index]];
                }
            }
        }
    }

    void take_pair(KnownKernels& kernels, std::size_t index) {
        ObservedFunction& function = seen_.functions[index];
        // A GPU gives launches to its processors in turn, and their biases differ. In a fixed order the call
        // would get every other one, and the reference the rest.
        const bool reference_first = random_() % 2 == 0;
        TimedCall known = reference_first ? reference(kernels, index, Gating::queue) : TimedCall{};
        const TimedCall timed = call(index, request_for(index));
        if (!reference_first) {
            known = reference(kernels, index, Gating::queue);
        }
        if (timed.forced || known.forced) {
            function.longest_discarded_ns = std::max(function.longest_discarded_ns, timed.busy_ns);
            if (++function.discarded == most_forced_gates) {
                function.gated = false;
                function.calls.clear();
            }
            return;
        }
        function.calls.push_back({blocks_, timed, known.event_ns.value()});
        match_reference(states_[index], timed.event_ns.value_or(0), *known.event_ns);
        // A trial that has not begun is the warm-up's.
        if (!trial_.telemetry.empty()) {
            telemetry_.note_if_due(trial_, host_now_ns());
        }
    }

    // Without an own clock, only the length of a short reference is known well enough.
    void match_reference(State& state, double call_ns, double reference_ns) const {
        if (calibration_.own_clock_rate && reference_ns > 0) {
            state.steps = matched_steps(state.steps, reference_ns, call_ns, steps_in_a_turn);
        }
    }

    void time_empty_pairs() {
        constexpr int pairs = 9;
        for (int pair = 0; pair < pairs && !queue_.device().capabilities.stamps; ++pair) {
            const TimedCall timed =
                stopwatch_.time([] { return std::span<void* const>(); }, {Gating::queue, first_patience_ns});
            if (!timed.forced) {
                seen_.empty_pair_ns.push_back(timed.event_ns.value());
            }
        }
    }

    // A late host looks like work elsewhere, so a suspect gets more probes, of which one prompt one clears
    // it.
    void probe(std::size_t index) {
        constexpr std::size_t fewest_probes = 2;
        constexpr std::size_t most_probes = 40;
        ObservedFunction& function = seen_.functions[index];
        KnownKernels kernels(queue_, calibration_, 2);
        const Timer timer;
        const auto goes_on = [&] {
            const std::size_t taken = function.probes.size();
            const bool in_time = timer.spent_ns() < slow_function_ns;
            return taken < fewest_probes || (taken < fewest_slow_calls && in_time) ||
                   (taken < (in_time ? most_probes : fewest_slow_calls) &&
                    works_elsewhere(function, queue_.device()));
        };
        while (goes_on()) {
            function.probes.push_back({call(index, request_for(index, Gating::context)),
                                       reference(kernels, index, Gating::context),
                                       reference(kernels, index, Gating::queue)});
        }
        queue_.finish();
    }

    void time_in_stream(std::size_t index) {
        constexpr double in_all_ns = 4 * millisecond;
        constexpr double most_in_a_row = 200;
        ObservedFunction& function = seen_.functions[index];
        const double each_ns =
            std::max(prompt_call_ns(function), function.calls.back().call.event_ns.value_or(0));
        const double calls = std::floor(std::min(most_in_a_row, in_all_ns / each_ns));
        if (setup_ || flush_ || calls < fewest_slow_calls) {
            return;
        }
        const Timer timer;
        for (int made = 0; made < calls; ++made) {
            functions_[index]();
        }
        queue_.finish();
        function.in_stream_ns = timer.spent_ns() / calls;
    }

    CallerQueue& queue_;
    const Calibration& calibration_;
    const std::vector<Work>& functions_;
    const std::function<void()>& setup_;
    SamplingOptions options_;
    std::optional<user::CacheFlush> flush_;
    Stopwatch stopwatch_;
    std::vector<State> states_;
    Observations seen_;
    std::size_t blocks_ = 0;
    Random random_{std::random_device()()};
    TelemetryLog telemetry_;
    Trial trial_;  // only for its telemetry
};

}  // namespace

Observations sample(CallerQueue& queue, const Calibration& calibration, const std::vector<Work>& functions,
                    const std::function<void()>& setup, const SamplingOptions& options) {
    return Sampler(queue, calibration, functions, setup, options).run();
}

}  // namespace tickproof::python
