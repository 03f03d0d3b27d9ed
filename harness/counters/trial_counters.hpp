#pragma once

#include <memory>
#include <optional>

#include "counters/counters.hpp"

namespace tickproof {

// The default counters, which a worker keeps open, and each trial's own inside them.
class TrialCounters {
public:
    explicit TrialCounters(CounterHost host = {});

    // Each stop() of the result is the trial's next window. An event that is both named and a default is
    // stored once, and a default system event that the machine lacks is left out.
    std::unique_ptr<Instrument> open(const Events& named, const std::optional<Device>& device,
                                     bool uses_device);

private:
    CounterHost host_;
    std::shared_ptr<Instrument> process_;
    std::shared_ptr<Instrument> system_;  // open only while trials use it, since it holds counters
    Events named_beside_system_;
};

}  // namespace tickproof
