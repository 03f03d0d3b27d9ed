// What does a read of a counter group cost, against a bare read() of a group of the same events?

#include <benchmark/benchmark.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "counters/counters.hpp"
#include "counters/perf/generic_events.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

std::vector<Descriptor> open_bare_group(const Events& events) {
    std::vector<Descriptor> group;
    for (const std::string& event : events) {
        perf_event_attr attributes{};
        attributes.size = sizeof attributes;
        attributes.type = generic_events().at(event).type;
        attributes.config = generic_events().at(event).config[0];
        attributes.exclude_kernel = 1;
        attributes.inherit = 1;
        attributes.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        const int leader = group.empty() ? -1 : group.front().get();
        group.emplace_back(static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0)));
    }
    return group;
}

template <typename Window>
double time_windows_ns(int windows, Window window) {
    const std::int64_t begin_ns = host_now_ns();
    for (int done = 0; done < windows; ++done) {
        window();
    }
    return static_cast<double>(host_now_ns() - begin_ns);
}

// The two alternate in short bursts, so that drift touches them alike. A window is two reads.
void group_read(benchmark::State& state, const Events& events) {
    const std::vector<Descriptor> bare = open_bare_group(events);
    if (!bare.back().valid()) {
        state.SkipWithError("this machine or user cannot count these events");
        return;
    }
    const auto counters = open_counters(events);
    std::array<std::uint64_t, 8> words{};
    constexpr int windows_a_burst = 100;
    double bare_ns = 0;
    double counters_ns = 0;
    for ([[maybe_unused]] auto burst : state) {
        bare_ns += time_windows_ns(windows_a_burst, [&] {
            benchmark::DoNotOptimize(::read(bare.front().get(), words.data(), sizeof words));
            benchmark::DoNotOptimize(::read(bare.front().get(), words.data(), sizeof words));
        });
        counters_ns += time_windows_ns(windows_a_burst, [&] {
            counters->start();
            counters->freeze();
        });
    }
    const double reads = 2.0 * windows_a_burst * static_cast<double>(state.iterations());
    state.counters["bare_ns"] = bare_ns / reads;
    state.counters["tickproof_ns"] = counters_ns / reads;
    state.counters["ratio"] = counters_ns / bare_ns;
}

BENCHMARK_CAPTURE(group_read, software, Events{"page-faults", "minor-faults", "major-faults"});
BENCHMARK_CAPTURE(group_read, hardware, Events{"cycles", "instructions", "branches"});

}  // namespace
}  // namespace tickproof
