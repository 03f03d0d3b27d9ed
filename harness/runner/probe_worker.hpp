#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/error.hpp"
#include "model/run.hpp"
#include "runner/survey.hpp"
#include "runner/worker_process.hpp"

namespace tickproof {

// The worker that opens the chosen device before a run. All questions share it, since on a GPU a process
// takes half a second.
class ProbeWorker {
public:
    ProbeWorker(const Inventory& inventory, const Drivers& drivers, const Device& device);

    // Why it could not open the device or build on it, if the driver said.
    const std::optional<Error>& failure() const { return failure_; }

    const std::vector<int>& interrupt_cpus() const { return interrupt_cpus_; }

    // Whether a GPU's OpenCL driver seemed to compile what an earlier run would have left in its cache.
    bool cache_was_empty() const { return cache_was_empty_; }

    // Runs a job whose trial is not kept.
    Reply try_job(const Job& job, double deadline_s);

    // What the device's driver and any layers had mapped once it had built a program, with hashes. Ends the
    // worker.
    std::vector<Library> identify_libraries();

private:
    Drivers alone_;
    Device device_;  // as the worker's loader lists it
    Environment environment_;
    std::optional<WorkerProcess> worker_;
    std::vector<std::string> library_paths_;
    std::vector<int> interrupt_cpus_;
    bool cache_was_empty_ = false;
    std::optional<Error> failure_;
};

}  // namespace tickproof
