#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>

#include "device/backend.hpp"
#include "model/job.hpp"
#include "model/registry.hpp"
#include "model/trial.hpp"
#include "model/workloads.hpp"
#include "system/time.hpp"

namespace tickproof {

class Command;

// What a worker offers a workload while it runs one trial.
class TrialContext {
public:
    virtual ~TrialContext() = default;

    virtual const Job& job() const = 0;
    virtual Trial& trial() = 0;
    virtual std::uint64_t seed() const = 0;

    // The device under test, as it was listed. Asking loads no driver.
    virtual const Device& device() const = 0;

    // The process's context and queues. The first call loads the driver.
    virtual DeviceContext& driver() = 0;

    // Times the command as the job's Timing says, and verifies its answer.
    virtual void sample(Command& command) = 0;

    // Runs the work with the counters on, as the next window of Trial::counts. A trial that calls neither
    // this nor sample() is counted whole.
    virtual void counted(const std::function<void()>& work) = 0;

    // Tells the parent that the worker is alive. It costs one store.
    virtual void progress() = 0;

    template <typename Parameters>
    Parameters parameters() const {
        return job().workload.as<Parameters>();
    }

    void record(const std::string& series, std::int64_t value) { trial().series[series].push_back(value); }

    // Records the host time of the work under `series`, and passes its result on.
    template <typename Work>
    auto timed(const std::string& series, Work&& work) {
        const std::int64_t begin_ns = host_now_ns();
        if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
            work();
            finish_timed(series, host_now_ns() - begin_ns);
        } else {
            auto result = work();
            finish_timed(series, host_now_ns() - begin_ns);
            return result;
        }
    }

private:
    void finish_timed(const std::string& series, std::int64_t elapsed_ns) {
        record(series, elapsed_ns);
        progress();
    }
};

// What a job runs. It throws Unsupported or WrongAnswer to say so. A file adds one with
// `const Registration<Workload> name{{...}};`.
struct Workload {
    std::string name;
    std::string description;
    void (*run)(TrialContext&) = nullptr;
    bool host_only = false;  // it never touches the device, so it still runs when the driver is given up
    bool untimed = false;    // it only checks answers, so other work beside it does no harm
};

// The usual workload: one command, built from the context, under the timing loop.
template <typename CommandType>
void sample_command(TrialContext& context) {
    CommandType command(context);
    context.sample(command);
}

// The launch that the timing loop is about to make.
struct NextLaunch {
    std::size_t index = 0;  // among the trial's samples
    std::size_t variant = 0;
    std::int64_t size = 0;
    VariantKind kind = VariantKind::work;
};

// One command that the timing loop repeats. Its constructor seeds the inputs and poisons the outputs.
class Command {
public:
    virtual ~Command() = default;

    // Sets the launch up, untimed, and says what to enqueue. It must not allocate.
    virtual Operation prepare(const NextLaunch& next) = 0;

    // After each wait, for a command that leaves something to undo.
    virtual void settle() {}

    // Compares the outputs with the host reference and throws WrongAnswer. Adds what the kernel read
    // from its own clock to the samples.
    virtual void verify(std::span<Sample> samples) = 0;
};

}  // namespace tickproof
