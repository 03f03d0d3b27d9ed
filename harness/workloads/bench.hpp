#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

#include "model/job.hpp"
#include "model/trial.hpp"
#include "system/host_time.hpp"

namespace tickproof {

class Command;
class Session;
struct Device;

// What a worker offers a workload while it runs one trial.
class Bench {
public:
    virtual ~Bench() = default;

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

}  // namespace tickproof
