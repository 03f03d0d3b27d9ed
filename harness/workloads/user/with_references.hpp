#pragma once

#include "workloads/chain.hpp"

namespace tickproof::user {

// Launches the measured command, and for each reference a chain that lasts about as long as the variant
// before it in the job. A timer's bias drifts within milliseconds and grows with the kernel's length, so only
// such a neighbour shares it.
class WithReferences : public Command {
public:
    WithReferences(TrialContext& context, Command& measured)
        : measured_(measured),
          chain_(make_chain(context, {.own_clock = true})),
          pairs_(context.job().timing.variants.size() / 2) {
        context.trial().work.clear();  // the variants' sizes are not the chain's steps
    }

    Operation prepare(const NextLaunch& next) override {
        const bool reference = next.kind == VariantKind::reference;
        next_ = reference ? chain_.get() : &measured_;
        pair_ = &pairs_.at(next.variant / 2);
        const Operation operation =
            reference ? chain_->prepare({.index = next.index, .size = whole_turns(pair_->steps)})
                      : measured_.prepare(next);
        prepared_ns_ = host_now_ns();
        return operation;
    }

    // Both host times include a launch, so scaling by their ratio closes in on equal lengths within a few
    // turns.
    void settle() override {
        const auto took_ns = static_cast<double>(host_now_ns() - prepared_ns_);
        if (next_ == &measured_) {
            pair_->measured_ns = took_ns;
        } else {
            pair_->steps = matched_steps(pair_->steps, took_ns, pair_->measured_ns, fewest_steps);
        }
        next_->settle();
    }

    void verify(std::span<Sample> samples) override {
        chain_->verify(samples);
        measured_.verify(samples);
    }

private:
    static constexpr double fewest_steps = 256;

    struct Pair {
        double measured_ns = 0;  // the host time of its kernel's last launch
        double steps = fewest_steps;
    };

    Command& measured_;
    std::unique_ptr<Command> chain_;
    std::vector<Pair> pairs_;
    Command* next_ = nullptr;
    Pair* pair_ = nullptr;
    std::int64_t prepared_ns_ = 0;
};

}  // namespace tickproof::user
