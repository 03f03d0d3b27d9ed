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

std::unique_ptr<Kernel> chain_kernel(TrialContext& context, const workload::Chain& parameters) {
    if (const std::string options = chain_options(context.device(), parameters); !options.empty()) {
        try {
            return context.driver().kernel("chain", "chain", options);
        } catch (const Error& refusal) {
            context.trial().labels["own_clock"] = refusal.what();
        }
    }
    return context.driver().kernel("chain", "chain", "");
}

class ChainCommand : public Command {
public:
    ChainCommand(TrialContext& context, const workload::Chain& parameters)
        : context_(context),
          timing_(context.job().timing),
          parameters_(parameters),
          seed_(static_cast<std::uint32_t>(context.seed()) | 1U),
          kernel_(chain_kernel(context, parameters)),
          steps_(timing_.most_samples()) {
        if (timing_.queues() > 1) {
            throw Unsupported("the chain's results are one buffer, which several queues may not share");
        }
        results_ = poisoned_buffer(context.driver(), timing_.most_samples() * sizeof(Result));
        kernel_->set(0, results_);
        kernel_->set(3, seed_);
        kernel_->set<std::uint32_t>(4, parameters.memory ? 1 : 0);
        context.trial().work = "chain";
    }

    Operation prepare(const NextLaunch& next) override {
        if (next.kind == VariantKind::marker) {
            return op::Marker{};
        }
        steps_[next.index] = next.size;
        kernel_->set(1, static_cast<std::uint32_t>(next.index));
        kernel_->set(2, static_cast<std::uint32_t>(next.size));
        return op::Launch{kernel_.get(), 1, 1};
    }

    void verify(std::span<Sample> samples) override {
        if (!parameters_.memory) {
            samples = samples.first(timing_.variants.size());
            repeat_storing(samples);
        }
        std::vector<Result> results(samples.size());
        context_.driver().untimed_queue().run(
            op::Read{results_.get(), {0, results.size() * sizeof(Result)}, results.data()});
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
            if (!parameters_.memory || result.clock.end == 0) {
                continue;
            }
            if (parameters_.cycles) {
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
        kernel_->set<std::uint32_t>(4, 1);
        for (std::size_t index = 0; index < samples.size(); ++index) {
            const Variant& variant = timing_.variants.at(samples[index].variant);
            context_.driver().untimed_queue().run(
                prepare({.index = index, .size = variant.size, .kind = variant.kind}));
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
    const Timing& timing_;
    workload::Chain parameters_;
    std::uint32_t seed_;
    std::unique_ptr<Kernel> kernel_;
    std::vector<std::optional<std::int64_t>> steps_;  // of each sample that was a chain
    std::unique_ptr<Buffer> results_;
};

const Registration<Workload> chain_workload{
    {.name = workload::Chain::name,
     .description = "One work-item takes dependent steps, so its time is linear in their number.",
     .run = [](TrialContext& context) {
         context.sample(*make_chain(context, context.parameters<workload::Chain>()));
     }}};

}  // namespace

std::string chain_options(const Device& device, const workload::Chain& parameters) {
    if (!parameters.cycles && !parameters.own_clock) {
        return "";
    }
    std::string options = parameters.cycles ? "-DCYCLES" : "-DOWN_CLOCK";
#ifdef __x86_64__
    options += device.kind == DeviceKind::cpu ? " -DX86_DEVICE" : "";
#endif
    // The extension's functions exist only in OpenCL C 3.0, and the default is 1.2.
    return options + (device.kernel_clock && !parameters.cycles ? " -cl-std=CL3.0" : "");
}

std::unique_ptr<Command> make_chain(TrialContext& context, const workload::Chain& parameters) {
    return std::make_unique<ChainCommand>(context, parameters);
}

}  // namespace tickproof
