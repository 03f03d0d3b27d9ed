#include "tools/python/known_kernels.hpp"

#include <algorithm>

namespace tickproof::python {

KnownKernels::KnownKernels(CallerQueue& queue, const Calibration& calibration, int room)
    : queue_(queue),
      calibration_(calibration),
      job_{.timing = {.warmup_blocks = 0, .blocks = room}},
      context_(queue.context(), queue.device(), job_, 1, {}),
      chain_(make_chain(context_, {.own_clock = calibration.own_clock_rate.has_value()})),
      steps_(room) {}

std::span<void* const> KnownKernels::launch(std::int64_t steps, std::optional<void*> other_queue) {
    const std::size_t slot = launches_++ % steps_.size();
    steps_[slot] = steps;
    event_ =
        queue_.launch(std::get<op::Launch>(chain_->prepare({.index = slot, .size = steps})), other_queue);
    return {&event_, event_ == nullptr ? 0U : 1U};
}

std::vector<double> KnownKernels::lengths_ns() {
    std::vector<Sample> samples(std::min(launches_, steps_.size()));
    std::vector<double> lengths;
    if (samples.empty()) {
        return lengths;
    }
    queue_.finish();
    chain_->verify(samples);
    for (const Sample& sample : samples) {
        const auto& rate = calibration_.own_clock_rate;
        lengths.push_back(rate && sample.own_clock
                              ? static_cast<double>(elapsed(sample.own_clock->begin, sample.own_clock->end)) /
                                    rate->middle()
                              : static_cast<double>(steps_[lengths.size()]) * calibration_.chain.step_ns);
    }
    return lengths;
}

}  // namespace tickproof::python
