#include "workloads/user/with_reference.hpp"

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "workloads/chain.hpp"

namespace tickproof::user {
namespace {

// Beyond this a bias is too small a share to be worth the time.
constexpr double longest_reference_ns = millisecond;
constexpr double fewest_reference_steps = 256;
constexpr double most_reference_steps = 1 << 20;

}  // namespace

WithReference::WithReference(Bench& bench, Command& measured)
    : measured_(measured), chain_(make_chain(bench)), steps_(fewest_reference_steps) {
    bench.trial().work.clear();  // the arms' sizes are not the chain's steps
}

void WithReference::prepare(std::size_t index, std::int64_t size) {
    next_ = size < 0 ? chain_.get() : &measured_;
    // In whole turns of the chain's loop, so that every launch runs the same instructions.
    next_->prepare(index, size < 0 ? std::llround(steps_ / 64) * 64 : size);
    prepared_ns_ = host_now_ns();
}

// Both host times include a launch, so scaling by their ratio closes in on equal lengths within a few turns.
void WithReference::settle() {
    const auto took_ns = static_cast<double>(host_now_ns() - prepared_ns_);
    if (next_ == &measured_) {
        measured_ns_ = std::min(took_ns, longest_reference_ns);
    } else {
        steps_ = std::clamp(steps_ * measured_ns_ / took_ns, fewest_reference_steps, most_reference_steps);
    }
    next_->settle();
}

void WithReference::verify(std::span<Sample> samples) {
    chain_->verify(samples);
    measured_.verify(samples);
}

}  // namespace tickproof::user
