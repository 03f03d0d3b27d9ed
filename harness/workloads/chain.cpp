#include "workloads/chain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "model/error.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

cl::Kernel chain_kernel(TrialContext& context) {
    const bool cycles = context.job().number("cycles") != 0;
    if (cycles || context.job().number("own_clock") != 0) {
        std::string options = cycles ? "-DCYCLES" : "-DOWN_CLOCK";
#ifdef __x86_64__
        options += context.device().kind == DeviceKind::cpu ? " -DX86_DEVICE" : "";
#endif
        try {
            return context.session().kernel("chain", "chain", options);
        } catch (const Error& refusal) {
            context.trial().labels["own_clock"] = refusal.what();
        }
    }
    return context.session().kernel("chain", "chain");
}

// One work-item takes `size` dependent steps. Numbers: `own_clock` 1 reads the device's clock around them;
// `cycles` 1 records the cycles that they took instead, for each sample, where the device counts them;
// `memory` 0 keeps the timed launches away from global memory; `markers` 1 makes size 0 a marker.
class Chain : public Command {
public:
    explicit Chain(TrialContext& context)
        : context_(context),
          session_(context.session()),
          timing_(context.job().timing),
          stores_(context.job().number("memory", 1) != 0),
          markers_(context.job().number("markers") != 0),
          seed_(static_cast<cl_uint>(context.seed()) | 1U),
          kernel_(chain_kernel(context)),
          steps_(timing_.most_samples()) {
        if (timing_.queues() > 1) {
            throw Unsupported("the chain's results are one buffer, which several queues may not share");
        }
        results_ = poisoned_buffer(session_, timing_.most_samples() * sizeof(Result));
        kernel_.setArg(0, results_);
        kernel_.setArg(3, seed_);
        kernel_.setArg<cl_uint>(4, stores_ ? 1 : 0);
        context.trial().work = "chain";
    }

    void prepare(std::size_t index, std::int64_t size) override {
        next_is_marker_ = markers_ && size == 0;
        steps_[index] = next_is_marker_ ? std::nullopt : std::optional(size);
        kernel_.setArg(1, static_cast<cl_uint>(index));
        kernel_.setArg(2, static_cast<cl_uint>(size));
    }

    cl_int enqueue(const Launch& launch) override {
        if (next_is_marker_) {
            return clEnqueueMarkerWithWaitList(launch.queue, launch.wait_count, launch.wait_list,
                                               launch.event);
        }
        static constexpr std::size_t one = 1;
        return clEnqueueNDRangeKernel(launch.queue, kernel_(), 1, nullptr, &one, &one, launch.wait_count,
                                      launch.wait_list, launch.event);
    }

    void verify(std::span<Sample> samples) override {
        if (!stores_) {
            samples = samples.first(timing_.variants.size());
            repeat_storing(samples);
        }
        std::vector<Result> results(samples.size());
        session_.queue().enqueueReadBuffer(results_, CL_TRUE, 0, results.size() * sizeof(Result),
                                           results.data());
        const std::map<std::int64_t, std::uint32_t> answers = host_answers();
        for (std::size_t index = 0; index < samples.size(); ++index) {
            if (!steps_[index]) {
                continue;
            }
            const std::int64_t steps = *steps_[index];
            const Result& result = results[index];
            if (result.value != answers.at(steps) + index) {
                throw WrongAnswer(fmt::format("launch {} of a chain of {} steps gave {:#x}, not {:#x}", index,
                                              steps, result.value, answers.at(steps) + index));
            }
            if (!stores_ || result.clock.end == 0) {
                continue;
            }
            if (context_.job().number("cycles") != 0) {
                context_.record("cycles", elapsed(result.clock.begin, result.clock.end));
            } else {
                samples[index].own_clock = result.clock;
            }
        }
    }

private:
    struct Result {
        std::uint64_t value;
        OwnClock clock;
    };

    // Launches that store nothing leave nothing to check, so the same kernel runs once more and does.
    void repeat_storing(std::span<const Sample> samples) {
        kernel_.setArg<cl_uint>(4, 1);
        for (std::size_t index = 0; index < samples.size(); ++index) {
            prepare(index, timing_.variants.at(samples[index].variant).size);
            cl::Event done;
            check(enqueue({.queue = session_.queue()(), .event = &done()}), "clEnqueueNDRangeKernel");
            done.wait();
        }
    }

    std::map<std::int64_t, std::uint32_t> host_answers() const {
        std::map<std::int64_t, std::uint32_t> answers;
        for (const std::optional<std::int64_t>& steps : steps_) {
            answers[steps.value_or(0)] = 0;
        }
        std::uint32_t value = seed_;
        std::int64_t taken = 0;
        for (auto& [steps, answer] : answers) {
            for (; taken < steps; ++taken) {
                value = scramble(value);
            }
            answer = value;
        }
        return answers;
    }

    TrialContext& context_;
    Session& session_;
    const Timing& timing_;
    bool stores_;
    bool markers_;
    bool next_is_marker_ = false;
    cl_uint seed_;
    cl::Kernel kernel_;
    std::vector<std::optional<std::int64_t>> steps_;  // of each sample that was a chain
    cl::Buffer results_;
};

const Registration<Workload> chain_workload{
    {.name = "chain",
     .description = "One work-item takes dependent steps, so its time is linear in their number.",
     .run = sample_command<Chain>}};

}  // namespace

std::unique_ptr<Command> make_chain(TrialContext& context) {
    return std::make_unique<Chain>(context);
}

}  // namespace tickproof
