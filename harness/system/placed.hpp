#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "model/topology.hpp"

namespace tickproof {

// Holds this process to a Placement's CPU and memory node, and puts all back at the end of the scope.
class Placed {
public:
    // `every_thread` places the driver's threads too, and not only the caller.
    Placed(const Placement& placement, bool every_thread);
    Placed(const Placed&) = delete;
    Placed& operator=(const Placed&) = delete;
    ~Placed();

    // Throws Unsupported if the kernel refused, or something has moved a thread since.
    void require_held() const;

private:
    std::vector<pid_t> placed_threads() const;

    const Placement& placement_;
    bool every_thread_;
    bool memory_bound_ = false;
    std::map<pid_t, std::vector<int>> former_cpus_;
};

}  // namespace tickproof
