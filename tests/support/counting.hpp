#pragma once

#include "counters/counters.hpp"
#include "model/units.hpp"
#include "support/fake_machines.hpp"

namespace tickproof {

// One window of a second, in which `happened` says how many events each counter could have seen.
inline std::vector<Count> count_on(
    FakeMachine& machine, const Events& events,
    const FakePerf::PerCounter& happened = [](const FakePerf::Counter&) { return 1000; }) {
    const auto counters = open_counters(events, {}, machine.host());
    counters->start();
    machine.perf.advance(second, happened);
    Trial trial;
    counters->stop(trial);
    return trial.counts;
}

}  // namespace tickproof
