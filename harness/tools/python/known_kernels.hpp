#pragma once

#include "device/caller_queue.hpp"
#include "runner/local_calibration.hpp"
#include "runner/local_context.hpp"
#include "workloads/chain.hpp"

namespace tickproof::python {

// Launches of the dependent chain on the caller's queue, each of which times itself by the device's own
// clock.
class KnownKernels {
public:
    // It keeps the lengths of the last `room` launches.
    KnownKernels(CallerQueue& queue, const Calibration& calibration, int room);

    // Gives the launch's events, which are valid until the next.
    std::span<void* const> launch(std::int64_t steps, std::optional<void*> other_queue = {});
    std::size_t launches() const { return launches_; }

    // Waits, and checks their answers. Without an own clock, a length is what its steps usually take.
    std::vector<double> lengths_ns();

private:
    CallerQueue& queue_;
    const Calibration& calibration_;
    Job job_;
    LocalContext context_;
    std::unique_ptr<Command> chain_;
    std::vector<std::int64_t> steps_;
    std::size_t launches_ = 0;
    void* event_ = nullptr;
};

}  // namespace tickproof::python
