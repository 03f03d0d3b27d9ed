#pragma once

#include <vector>

#include "device/faults/spec.hpp"
#include "device/opencl/layer/enqueue.hpp"

// The faults that cost real time and forge nothing: `delay`, `build` and `work`. They follow no event, so
// that they add no time but their own.
namespace tickproof::layers {

using namespace faults;

constexpr bool is_real_cost(Kind kind) {
    return kind == Kind::delay || kind == Kind::build || kind == Kind::work;
}

// Wraps the table's waits and its calls on programs. Enqueues are left to Delayed.
void install_real_costs(const std::vector<FaultSpec>& faults, cl_icd_dispatch& table);

void delay_enqueue(const Enqueue& command);
void delay_wake_up();

// The observer of enqueues that does nothing.
struct Untouched {
    template <typename Forward>
    static cl_int enqueue(Enqueue& command, const Forward& forward) {
        return forward(command.event);
    }
};

// Puts the planted delays around another observer.
template <typename Inner>
struct Delayed {
    template <typename Forward>
    static cl_int enqueue(Enqueue& command, const Forward& forward) {
        delay_enqueue(command);
        const cl_int status = Inner::enqueue(command, forward);
        if (command.blocking) {
            delay_wake_up();
        }
        return status;
    }
};

}  // namespace tickproof::layers
