#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "device/opencl/backend.hpp"
#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {

// Launches kernels/advance.cl on a word of its own, and knows what that word must then hold.
class Stepper {
public:
    Stepper(cl::CommandQueue queue, cl::Kernel kernel, std::uint64_t seed, cl_uint steps, cl_uint salt = 1)
        : queue_(std::move(queue)),
          kernel_(std::move(kernel)),
          expected_(static_cast<cl_uint>(seed) | 1U),
          steps_(steps),
          salt_(salt),
          state_(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_COPY_HOST_PTR, sizeof expected_, &expected_) {
        kernel_.setArg(0, state_);
        kernel_.setArg(1, steps_);
    }

    void launch(cl::Event* done = nullptr) {
        queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, 1, 1, nullptr, done);
        unchecked_steps_ += steps_;
    }

    void finish() { queue_.finish(); }

    cl_uint read() {
        cl_uint value = 0;
        queue_.enqueueReadBuffer(state_, CL_TRUE, 0, sizeof value, &value);
        return value;
    }

    // Throws WrongAnswer.
    void verify() {
        for (; unchecked_steps_ > 0; --unchecked_steps_) {
            expected_ = scramble(expected_ + salt_);
        }
        if (const cl_uint found = read(); found != expected_) {
            throw WrongAnswer(fmt::format("a series of launches left {:#x}, not {:#x}", found, expected_));
        }
    }

private:
    cl::CommandQueue queue_;
    cl::Kernel kernel_;
    cl_uint expected_;
    cl_uint steps_;
    cl_uint salt_;
    cl::Buffer state_;
    std::uint64_t unchecked_steps_ = 0;
};

}  // namespace tickproof
