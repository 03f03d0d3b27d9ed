#include "tools/selftest/injected_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"

namespace tickproof::selftest {
namespace {

// A proof needs one process. A limit needs a few, and a comparison as many as a real run has.
const InjectionSite launches{"launches", "timers", {"pace", "kernel/short", "kernel/medium"}, 1};
const InjectionSite lengths{"lengths", "timers", {"pace", "kernel/"}, 1};
const InjectionSite brief{"brief", "timers", {"pace", "kernel/short", "marker/", "profiling"}, 2};
const InjectionSite gated{"gated", "timers", {"pace", "gated/"}, 1};
const InjectionSite graphs{"graphs", "timers", {"pace", "graph/"}, 1};
const InjectionSite transfers{"transfers", "timers", {"copy/small", "map/small"}, 1};
const InjectionSite batches{"batches", "queueing", {"mix/serial/", "mix/batched/", "floor/"}, 2};
const InjectionSite series{"series", "stalls", {"pace", "memory/"}, 3};
const InjectionSite costs{
    "costs", "overheads", {"launch", "transfer/write/best", "build/cached#1", "build/cached#2"}, 6};

// The planted hang is certain, so there is no need to be patient with it.
constexpr double hang_deadline_s = 1;

std::vector<InjectedFault> stamp_injections() {
    return {
        {"order/rare", "START before SUBMIT, once in 50", "order:every=50", &launches, Fault::order},
        {"order/copies", "START before SUBMIT, in some copies", "order:command=copy,every=7", &transfers,
         Fault::order},
        {"order/markers", "markers reversed around a kernel", "reversed", &brief, Fault::order},
        {"missing/zero", "stamps of zero, once in 50", "missing:every=50", &launches, Fault::missing},
        {"missing/unwritten", "stamps unwritten, once in 50", "missing:how=unwritten,every=50", &launches,
         Fault::missing},
        {"missing/refused", "stamps refused", "missing:how=refused", &launches, Fault::missing},
        {"missing/constant", "constant stamps", "constant", &launches, Fault::missing},
        // A rate is told from a jump only in a process that launches for over a tenth of a second.
        {"scale/ticks", "ticks reported as nanoseconds", "scale:factor=0.024", &series, Fault::scale},
        {"scale/clock", "a clock that runs 2% fast", "scale:factor=1.02", &series, Fault::scale},
        {"scale/durations", "durations 2% too long", "scale:factor=1.02,how=duration", &lengths,
         Fault::scale},
        {"timebase/offset", "events an hour off the device's timer", "timebase", &launches, Fault::timebase},
        {"timebase/jump", "a clock that jumps by 3 s", "jump:every=40", &launches, Fault::timebase},
        {"coarse/queued", "a tick of 1 ms in QUEUED and SUBMIT", "coarse:tick=1000000,how=queued", &brief,
         Limit{.id = "timers/event/tick_queued", .least = 990'000, .most = 1'010'000}},
        {"wrap", "a counter of 24 bits", "wrap:bits=24", &launches, Fault::wrap},
        {"hang", "a map that never returns", "hang:command=map", &transfers, Fault::hang, hang_deadline_s},
    };
}

// Without stamps, only the kernel's own clock shows a wrong rate, and there is no map to hang in.
std::vector<InjectedFault> duration_injections() {
    return {
        {"order/negative", "a negative time, once in 50", "order:every=50", &launches, Fault::order},
        {"order/copies", "a negative time in some copies", "order:command=copy,every=7", &transfers,
         Fault::order},
        {"missing/zero", "a time of zero, once in 50", "missing:every=50", &launches, Fault::missing},
        {"missing/unwritten", "a time left unwritten, once in 50", "missing:how=unwritten,every=50",
         &launches, Fault::missing},
        {"missing/refused", "times refused", "missing:how=refused", &launches, Fault::missing},
        {"missing/constant", "a constant time", "constant", &launches, Fault::missing},
        {"scale/ticks", "ticks reported as nanoseconds", "scale:factor=0.024", &lengths, Fault::scale},
        {"scale/clock", "a clock that runs 2% slow", "scale:factor=0.98", &lengths, Fault::scale},
        {"scale/durations", "durations 2% too long", "scale:factor=1.02,how=duration", &lengths,
         Fault::scale},
        {"wrap", "a counter of 24 bits", "wrap:bits=24", &lengths, Fault::wrap},
        {"impossible/gated", "a gated pair that reads 100 ns", "impossible:every=50", &gated,
         Fault::impossible},
        {"impossible/graph", "a graph replay that reads 100 ns", "impossible:every=5", &graphs,
         Fault::impossible},
        {"hang", "a copy that never returns", "hang:command=copy", &transfers, Fault::hang, hang_deadline_s}};
}

std::vector<InjectedFault> common_injections() {
    return {
        {"coarse/all", "a tick of 10 µs", "coarse:tick=10000", &brief,
         Limit{.id = "timers/event/tick", .least = 9'900, .most = 10'100}},
        {"impossible/short", "a kernel that reads 100 ns", "impossible:every=50", &launches,
         Fault::impossible},
        {"impossible/stale", "an event that keeps old stamps", "stale:every=50", &launches,
         Fault::impossible},
        {"impossible/neighbour", "time credited to the kernel before", "neighbour", &batches,
         Fault::impossible},
        {"stall", "a stall in every 64th launch", "stall:by=2000000", &series,
         Limit{.id = "stalls/period", .least = 64, .most = 64}},
        {"observer_cost", "250 µs a launch for profiling", "delay:by=250000,queue=profiling", &brief,
         Limit{.id = "timers/profiling_cost", .least = 200'000, .most = 500'000}},
        {"wrong_answer/byte", "one wrong byte in a result", "wrong_answer:how=byte", &transfers,
         Fault::wrong_answer},
        {"wrong_answer/skipped", "a kernel that never ran", "wrong_answer:how=skip", &launches,
         Fault::wrong_answer},
        {"slower_driver/launch", "launches 250 µs slower", "delay:by=250000", &costs,
         Regression{"overheads/launch"}},
        {"slower_driver/write", "writes 250 µs slower", "delay:by=250000,command=write", &costs,
         Regression{"overheads/transfer/write/best/latency"}},
        {"slower_driver/build", "builds four times as slow", "build:factor=4", &costs,
         Regression{"overheads/build/cached"}},
        {"crash", "a crash in a copy", "crash:command=copy", &transfers, Fault::crash},
        {"empty", "failing calls that leave no sample", "error:command=copy", &transfers,
         Limit{.id = "timers/trials/error", .verdict = Grade::not_measured}},
    };
}

std::string kind_of(const InjectedFault& injection) {
    return injection.name.substr(0, injection.name.find('/'));
}

std::vector<InjectedFault> injections_for(const Device& device) {
    std::vector<InjectedFault> injections =
        device.capabilities.stamps ? stamp_injections() : duration_injections();
    std::ranges::move(common_injections(), std::back_inserter(injections));
    std::ranges::stable_sort(injections, {}, kind_of);
    return injections;
}

}  // namespace

std::vector<InjectedFault> choose_injections(const std::vector<std::string>& only, const Device& device) {
    std::vector<InjectedFault> injections = injections_for(device);
    const auto answers_to = [](const InjectedFault& injection, const std::string& name) {
        return name == injection.name || name == kind_of(injection);
    };
    for (const std::string& name : only) {
        if (std::ranges::none_of(
                injections, [&](const InjectedFault& injection) { return answers_to(injection, name); })) {
            std::vector<std::string> kinds;
            std::ranges::transform(injections, std::back_inserter(kinds), kind_of);
            kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
            throw Error(fmt::format("plant \"{}\"", name),
                        fmt::format("there is no such plant under {}", api_title(device.api)),
                        fmt::format("Choose from {}, or name one row of the self-test's table.",
                                    fmt::join(kinds, ", ")));
        }
    }
    std::erase_if(injections, [&](const InjectedFault& injection) {
        return !only.empty() && std::ranges::none_of(only, [&](const std::string& name) {
            return answers_to(injection, name);
        });
    });
    return injections;
}

std::vector<NotInjectable> kinds_not_injectable(const Device& device) {
    std::vector<NotInjectable> kinds{
        {"wrong_driver", "the loader chooses the driver's library before any call is made"},
        {"unscheduled", "the operating system schedules counters, outside the driver"},
        {"miscount", "counts come from the hardware, outside the driver"},
        {"scope", "the operating system divides counts between user and kernel, outside the driver"},
        {"unavailable", "libraries and permissions decide which counters open, outside the driver"},
        {"false_alarm", "it is a mistake of analysis, which no driver makes"},
        {"files", "other tools' files do not pass through the driver"},
    };
    if (!device.capabilities.stamps) {
        kinds.insert(kinds.begin(),
                     {"timebase", "an event has no stamp here, so there is no time base to get wrong"});
    }
    return kinds;
}

}  // namespace tickproof::selftest
