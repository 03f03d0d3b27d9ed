#pragma once

// Every kind of counter behind one door. Events are named as the user typed them.

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "counters/instrument.hpp"
#include "counters/perf/perf_calls.hpp"
#include "model/device.hpp"

namespace tickproof {

using Events = std::vector<std::string>;

// What every trial counts.
const Events& default_events();

// What a trial on the device also counts, where the machine allows it.
const Events& default_system_events();

// Those of them to count beside the named events: not the named ones again, and not the memory traffic where
// it would leave a controller no counter for them.
Events system_events_beside(const Events& named, const CounterHost& host = {});

// Splits the text of -e at its commas, but not at those inside "pmu/a=1,b=2/".
Events split_events(const std::string& text);

// Throws Error, with the nearest names, for a name that no machine has. One that only this machine lacks
// passes, and is later reported as not measured.
void check_event_names(const Events& events, const CounterHost& host = {});

// The events of every -e, each once, checked as above.
Events named_events(const std::vector<std::string>& options);

// Divides the events into sets that can each be counted at once, without multiplexing. GPU events keep apart.
std::vector<Events> plan_passes(const Events& events, const CounterHost& host = {});

struct CounterTarget {
    // A child that has not yet called exec: count it and its descendants from the exec on. Without one,
    // every thread of this process is counted, whether it exists now or starts later.
    std::optional<pid_t> command;
    std::optional<Device> device;  // for GPU events
};

// Each stop() adds at least one Count for every event, measured or not. It may be started again.
std::unique_ptr<Instrument> open_counters(const Events& events, const CounterTarget& target = {},
                                          const CounterHost& host = {});

}  // namespace tickproof
