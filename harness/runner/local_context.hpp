#pragma once

#include <functional>
#include <utility>

#include "workloads/workload.hpp"

namespace tickproof {

// Runs one trial of a job in the caller's own process, with no worker and no deadline.
class LocalContext final : public TrialContext {
public:
    // Hands the workload's command to time_command().
    using Timer = std::function<void(TrialContext&, Command&)>;

    LocalContext(DeviceContext& driver, const Device& device, const Job& job, std::uint64_t seed, Timer timer)
        : driver_(driver), device_(device), job_(job), seed_(seed), timer_(std::move(timer)) {}

    // Throws what the workload throws.
    Trial run() {
        registered<Workload>().at(job_.workload.name).run(*this);
        return std::move(trial_);
    }

    const Job& job() const override { return job_; }
    Trial& trial() override { return trial_; }
    std::uint64_t seed() const override { return seed_; }
    const Device& device() const override { return device_; }
    DeviceContext& driver() override { return driver_; }
    void counted(const std::function<void()>& work) override { work(); }
    void progress() override {}

    void sample(Command& command) override {
        timer_(*this, command);
        command.verify(trial_.samples);
    }

private:
    DeviceContext& driver_;
    const Device& device_;
    const Job& job_;
    std::uint64_t seed_;
    Timer timer_;
    Trial trial_;
};

}  // namespace tickproof
