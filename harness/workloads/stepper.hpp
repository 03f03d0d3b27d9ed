#pragma once

#include <fmt/format.h>

#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {

// Launches kernels/advance.cl on a word of its own, and knows what that word must then hold.
class Stepper {
public:
    Stepper(DeviceContext& driver, Queue& queue, std::unique_ptr<Kernel> kernel, std::uint64_t seed,
            std::uint32_t steps, std::uint32_t salt = 1)
        : queue_(&queue),
          kernel_(std::move(kernel)),
          expected_(static_cast<std::uint32_t>(seed) | 1U),
          steps_(steps),
          salt_(salt),
          state_(driver.allocate(sizeof expected_)) {
        queue.run(op::Write{state_.get(), {0, sizeof expected_}, &expected_});
        kernel_->set_all(state_, steps_);
    }

    // Its event goes into the first slot, or nowhere.
    void launch(EventSlots* done = nullptr) {
        queue_->enqueue(op::Launch{kernel_.get(), 1, 1}, done, 0);
        count_launches(1);
    }

    // For launches that a graph repeats.
    void count_launches(std::int64_t launches) { unchecked_steps_ += launches * steps_; }

    std::uint32_t read() {
        std::uint32_t value = 0;
        queue_->enqueue(op::Read{state_.get(), {0, sizeof value}, &value}, nullptr, 0);
        return value;
    }

    // Throws WrongAnswer.
    void verify() {
        for (; unchecked_steps_ > 0; --unchecked_steps_) {
            expected_ = scramble(expected_ + salt_);
        }
        if (const std::uint32_t found = read(); found != expected_) {
            throw WrongAnswer(fmt::format("a series of launches left {:#x}, not {:#x}", found, expected_));
        }
    }

private:
    Queue* queue_;
    std::unique_ptr<Kernel> kernel_;
    std::uint32_t expected_;
    std::uint32_t steps_;
    std::uint32_t salt_;
    std::unique_ptr<Buffer> state_;
    std::int64_t unchecked_steps_ = 0;
};

// On the untimed queue, and after a first launch, at which a driver may compile or load the kernel.
inline Stepper warm_stepper(DeviceContext& driver, std::uint64_t seed, std::int64_t steps) {
    const auto stepper_of = [&](std::int64_t own_steps) {
        return Stepper(driver, driver.untimed_queue(), driver.kernel("advance", "advance", ""), seed,
                       static_cast<std::uint32_t>(own_steps));
    };
    Stepper first = stepper_of(1);
    first.launch();
    first.verify();
    return stepper_of(steps);
}

}  // namespace tickproof
