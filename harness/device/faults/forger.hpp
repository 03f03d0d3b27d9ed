#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "device/faults/injection.hpp"

namespace tickproof::faults {

// Turns true stamps into false ones. It calls no driver.
class Forger {
public:
    explicit Forger(std::span<const FaultSpec> faults) : faults_(faults) {}

    // The commands of one queue that were found complete together, in order. Each has its times.
    void forge(std::span<Injected* const> batch);

    // What the device's timer reads when asked directly.
    std::uint64_t device_timer(std::uint64_t true_ns);

private:
    void forge_event(Injected& record);
    std::uint64_t read_clock(std::uint64_t true_ns, Stamp stamp);

    std::span<const FaultSpec> faults_;
    std::optional<std::uint64_t> origin_ns_;  // the first true reading in this process
    std::int64_t jumped_ns_ = 0;
    std::optional<Times> previous_;
};

}  // namespace tickproof::faults
