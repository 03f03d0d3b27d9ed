#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "model/topology.hpp"
#include "system/busy_threads.hpp"

namespace tickproof {

// A trial's neighbours are threads of the parent: they cannot outlive it, and no worker's counter sees them.
class Neighbourhood {
public:
    explicit Neighbourhood(std::int64_t cache_bytes) : cache_bytes_(cache_bytes) {}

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

}  // namespace tickproof
