#pragma once

#include <algorithm>
#include <cerrno>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "counters/perf/perf_calls.hpp"

namespace tickproof {

// A kernel with PMUs. Its counters stand still until the test calls advance().
class FakePerf final : public PerfCalls {
public:
    struct Counter {
        PerfAttributes attributes{};
        pid_t thread = 0;
        int cpu = -1;
        int leader = 0;  // an index into `counters`, as a descriptor is
        std::uint32_t first_core = PERF_TYPE_RAW;
        bool enabled = false;
        bool closed = false;
        std::uint64_t value = 1000;  // not zero, so that a reader must subtract
        std::uint64_t enabled_ns = 0;
        std::uint64_t running_ns = 0;

        // The type of the PMU that counts it; a generic event may name one in its config.
        std::uint32_t pmu() const {
            if (const std::uint32_t named = extended_type(); named != 0) {
                return named;
            }
            return is_generic() || attributes.type == PERF_TYPE_RAW ? first_core : attributes.type;
        }
        bool is_generic() const {
            return attributes.type == PERF_TYPE_HARDWARE || attributes.type == PERF_TYPE_HW_CACHE;
        }
        std::uint32_t extended_type() const { return is_generic() ? attributes.config >> 32U : 0; }
    };
    using PerCounter = std::function<double(const Counter&)>;

    int open(const PerfAttributes& attributes, pid_t thread, int cpu, int group) override {
        const int descriptor = static_cast<int>(counters.size());
        const Counter counter{.attributes = attributes,
                              .thread = thread,
                              .cpu = cpu,
                              .leader = group < 0 ? descriptor : group,
                              .first_core = first_core,
                              .enabled = attributes.disabled == 0};
        if (const int error = refusal_of(counter); error != 0) {
            return -error;
        }
        counters.push_back(counter);
        return descriptor;
    }

    void enable(int leader) override { counters.at(leader).enabled = true; }

    std::int64_t read(int descriptor, std::span<std::uint64_t> words) override {
        reads.push_back(descriptor);
        if (failing_reads > 0) {
            --failing_reads;
            return -read_error;
        }
        pass_time(read_ns);
        std::vector<std::uint64_t> all{0, counters.at(descriptor).enabled_ns,
                                       counters.at(descriptor).running_ns};
        for (const Counter& counter : counters) {
            if (!counter.closed && counter.leader == descriptor) {
                all.push_back(counter.value);
                ++all.front();
            }
        }
        if (all.size() > words.size()) {
            return -ENOSPC;
        }
        std::ranges::copy(all, words.begin());
        return static_cast<std::int64_t>(std::span(all).size_bytes());
    }

    void close(int descriptor) override { counters.at(descriptor).closed = true; }

    // Lets time pass in which `events` happen for each counter, which sees them only while it is scheduled.
    void advance(std::int64_t duration_ns, const PerCounter& events) {
        for (Counter& counter : counters) {
            if (is_live(counter)) {
                counter.value += static_cast<std::uint64_t>(events(counter) * share_of(counter));
            }
        }
        pass_time(duration_ns);
    }

    std::map<std::uint32_t, int> slots;  // how many counters each hardware PMU has, by type
    int watchdog_slots = 0;              // core counters that are taken, unknown to a group's validation
    std::set<std::uint32_t> without_scopes;
    std::uint32_t first_core = PERF_TYPE_RAW;  // takes the generic and raw events that name no PMU
    // On a hybrid CPU, the part of its time that the task spends on the cores of each PMU.
    std::map<std::uint32_t, double> residency;
    std::set<std::uint32_t> without_cpus;
    bool takes_extended_types = true;  // Arm's driver does from Linux 6.6
    bool takes_config3 = true;         // from Linux 6.3
    int paranoid = -1;
    int open_error = 0;
    int read_error = EIO;
    int failing_reads = 0;
    std::int64_t read_ns = 100;  // each read takes this long, for every group
    // The part of the time in which a group may run, given its leader, before any multiplexing.
    PerCounter running_share = [](const Counter&) { return 1.0; };

    std::vector<Counter> counters;  // all that were ever opened
    std::vector<int> reads;

private:
    bool is_live(const Counter& counter) const {
        return !counter.closed && counters.at(counter.leader).enabled;
    }

    int count_open(const std::function<bool(const Counter&)>& matches) const {
        return static_cast<int>(std::ranges::count_if(
            counters, [&](const Counter& other) { return !other.closed && matches(other); }));
    }

    int refusal_of(const Counter& counter) const {
        const PerfAttributes& attributes = counter.attributes;
        if (open_error != 0) {
            return open_error;
        }
        if (attributes.config3 != 0 && !takes_config3) {
            return E2BIG;
        }
        if ((paranoid > 0 && counter.cpu >= 0) || (paranoid > 1 && attributes.exclude_kernel == 0) ||
            paranoid > 2) {
            return EACCES;
        }
        return attributes.type == PERF_TYPE_SOFTWARE ? 0 : refusal_by_pmu(counter);
    }

    int refusal_by_pmu(const Counter& counter) const {
        const PerfAttributes& attributes = counter.attributes;
        if (!slots.contains(counter.pmu()) || (counter.extended_type() != 0 && !takes_extended_types)) {
            return ENOENT;
        }
        if (without_cpus.contains(counter.pmu())) {
            return ENOMEM;
        }
        const bool excludes = attributes.exclude_user || attributes.exclude_kernel || attributes.exclude_hv ||
                              attributes.exclude_guest;
        const int members = count_open([&](const Counter& other) { return other.leader == counter.leader; });
        return (excludes && without_scopes.contains(counter.pmu())) || members >= slots.at(counter.pmu())
                   ? EINVAL
                   : 0;
    }

    double share_of(const Counter& counter) const {
        const auto resident = residency.find(counter.pmu());
        const double allowed =
            running_share(counters.at(counter.leader)) * (resident == residency.end() ? 1 : resident->second);
        if (!slots.contains(counter.pmu())) {
            return allowed;
        }
        const int free = slots.at(counter.pmu()) - (counter.pmu() == PERF_TYPE_RAW ? watchdog_slots : 0);
        if (count_open([&](const Counter& other) { return other.leader == counter.leader; }) > free) {
            return 0;
        }
        const int rivals = count_open([&](const Counter& other) {
            return other.pmu() == counter.pmu() && other.thread == counter.thread && other.cpu == counter.cpu;
        });
        return allowed * std::min(1.0, static_cast<double>(free) / rivals);
    }

    void pass_time(std::int64_t duration_ns) {
        for (Counter& counter : counters) {
            if (is_live(counter) && &counter == &counters.at(counter.leader)) {
                counter.enabled_ns += duration_ns;
                counter.running_ns +=
                    static_cast<std::uint64_t>(static_cast<double>(duration_ns) * share_of(counter));
            }
        }
    }
};

}  // namespace tickproof
