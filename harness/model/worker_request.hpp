#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/device.hpp"
#include "model/job.hpp"

namespace tickproof {

// What the parent sends a worker. With a job it gets a Trial back, and without one an Inventory.
struct WorkerRequest {
    std::optional<Job> job;
    std::optional<Device> device;  // in an inventory: build on it first, so that its compiler is mapped too
    std::uint64_t seed = 0;
    std::string requested_library;
    std::string api;          // whose devices an inventory lists; empty for the first back end's
    bool card_state = false;  // in place of an inventory: an optional CardState of the device
};

}  // namespace tickproof
