#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/run.hpp"
#include "model/topology.hpp"
#include "runner/worker_process.hpp"
#include "system/busy_threads.hpp"
#include "system/resource_limits.hpp"

namespace tickproof {

// A trial's neighbours are threads of the parent: they cannot outlive it, and no worker's counter sees them.
class NeighbourThreads {
public:
    explicit NeighbourThreads(std::int64_t cache_bytes) : cache_bytes_(cache_bytes) {}

    // At work from this call until the result is destroyed.
    std::unique_ptr<BusyThreads> start(const std::vector<Neighbour>& neighbours) {
        if (!memory_ && std::ranges::count(neighbours, Work::memory, &Neighbour::work) > 0) {
            memory_.emplace(cache_bytes_);
        }
        auto threads = std::make_unique<BusyThreads>(neighbours, memory_ ? &*memory_ : nullptr);
        threads->work_on_all();
        return threads;
    }

private:
    std::int64_t cache_bytes_;
    std::optional<StreamBuffer> memory_;  // kept, since filling it takes longer than a trial
};

// Gets trials out of workers, replaces those that crash or hang, and knows when to stop trying.
class Supervisor {
public:
    using Store = std::function<void(Trial)>;

    Supervisor(const Manifest& manifest, Environment environment, Store store);

    // Stores one trial of the job, after any attempt that crashed or timed out. Throws Interrupted.
    void run(int job, std::uint64_t seed);

    // Fills the driver's cache of built kernels. That takes one process four seconds on an H100, and threads
    // do not shorten it, so several workers run these jobs at once. No answer is lost: a trial that times
    // nothing, or that shows a fault, becomes the first attempt at its job. Throws Interrupted.
    void build_ahead(std::vector<WorkerRequest> requests);

    // The next trial gets a new worker.
    void dismiss_worker();

    // The same, but this one may still be ending while the next loads its driver. Each takes a GPU's driver a
    // tenth of a second.
    void replace_worker();

private:
    Trial attempt(int job, std::uint64_t seed, double deadline_s, bool after_timeout = false);
    std::string start_worker(const Job& job);
    std::string suspected_limits(int signal) const;
    std::string reason_to_skip(int job) const;

    const Manifest& manifest_;
    Environment environment_;
    Store store_;
    NeighbourThreads neighbours_;
    std::optional<ScratchFolder> empty_cache_;
    std::unique_ptr<WorkerProcess> worker_;
    std::unique_ptr<WorkerProcess> ending_worker_;
    int process_ = -1;
    std::map<std::tuple<std::string, std::string, int>, Trial> made_ahead_;  // by suite, name and round
    std::map<int, int> crashes_;                                             // by job
    std::map<std::string, int> crashing_cases_;                              // by workload
    std::set<std::string> abandoned_workloads_;
    std::set<std::string>
        abandoned_kernels_;        // those of them that are the user's, and say nothing of the device
    std::vector<Trial> timeouts_;  // each with its retry, without readings
    ResourceLimits limits_ = resource_limits();
    std::int64_t peak_address_space_bytes_ = 0;         // of any worker
    std::map<std::string, int> failures_under_limits_;  // by workload
};

}  // namespace tickproof
