#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>

#include "device/opencl/api.hpp"
#include "model/job.hpp"
#include "model/registry.hpp"
#include "model/trial.hpp"
#include "system/time.hpp"

namespace tickproof {

class Command;
class Session;
struct Device;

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
    virtual Session& session() = 0;

    // Times the command as the job's Timing says, and verifies its answer.
    virtual void sample(Command& command) = 0;

    // Runs the work with the counters on, as the next window of Trial::counts. A trial that calls neither
    // this nor sample() is counted whole.
    virtual void counted(const std::function<void()>& work) = 0;

    // Tells the parent that the worker is alive. It costs one store.
    virtual void progress() = 0;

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
};

// The usual workload: one command, built from the context, under the timing loop.
template <typename CommandType>
void sample_command(TrialContext& context) {
    CommandType command(context);
    context.sample(command);
}

// Where one command goes, and what it waits for.
struct Launch {
    cl_command_queue queue = nullptr;
    cl_uint wait_count = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;
};

// One OpenCL command that the timing loop repeats. Its constructor seeds the inputs and poisons the outputs.
// Only enqueue() is timed; it and prepare() must not allocate.
class Command {
public:
    virtual ~Command() = default;

    // Sets up the trial's `index`th sample, of a variant's size.
    virtual void prepare(std::size_t index, std::int64_t size) = 0;

    // One enqueue call that does not block. Returns its status.
    virtual cl_int enqueue(const Launch& launch) = 0;

    // After each wait, for a command that leaves something to undo.
    virtual void settle() {}

    // Compares the outputs with the host reference and throws WrongAnswer. Adds what the kernel read
    // from its own clock to the samples.
    virtual void verify(std::span<Sample> samples) = 0;
};

}  // namespace tickproof
