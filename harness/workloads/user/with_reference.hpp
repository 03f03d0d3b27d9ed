#pragma once

#include <memory>

#include "workloads/bench.hpp"
#include "workloads/command.hpp"

namespace tickproof::user {

// Launches the measured command, and in an arm of negative size a chain that lasts about as long. A timer's
// bias drifts within milliseconds and grows with the kernel's length, so only such a neighbour shares it.
class WithReference : public Command {
public:
    WithReference(Bench& bench, Command& measured);

    void prepare(std::size_t index, std::int64_t size) override;
    cl_int enqueue(const Launch& launch) override { return next_->enqueue(launch); }
    void settle() override;
    void verify(std::span<Sample> samples) override;

private:
    Command& measured_;
    std::unique_ptr<Command> chain_;
    Command* next_ = nullptr;
    std::int64_t prepared_ns_ = 0;
    double measured_ns_ = 0;  // the host time of its last launch
    double steps_;
};

}  // namespace tickproof::user
