#include "instruments/host_clocks.hpp"

#include <ctime>

#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

template <clockid_t Id>
std::int64_t read_posix_clock() {
    timespec now{};
    clock_gettime(Id, &now);
    return now.tv_sec * second + now.tv_nsec;
}

template <clockid_t Id>
void add_posix_clock(std::vector<HostClock>& clocks, std::string name) {
    timespec tick{};
    if (clock_getres(Id, &tick) == 0) {
        clocks.push_back({std::move(name), read_posix_clock<Id>, tick.tv_sec * second + tick.tv_nsec});
    }
}

// Without the fences the CPU may take the reading early, and a sound counter would seem to run backwards.
#if defined(__x86_64__)
std::int64_t read_cpu_counter() {
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return static_cast<std::int64_t>(std::uint64_t{high} << 32U | low);
}
#elif defined(__aarch64__)
std::int64_t read_cpu_counter() {
    std::int64_t count = 0;
    asm volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(count) : : "memory");
    return count;
}
#endif

std::vector<HostClock> list_host_clocks() {
    std::vector<HostClock> clocks;
    add_posix_clock<CLOCK_MONOTONIC_RAW>(clocks, "raw");
    add_posix_clock<CLOCK_MONOTONIC>(clocks, "monotonic");
    add_posix_clock<CLOCK_REALTIME>(clocks, "realtime");
    add_posix_clock<CLOCK_THREAD_CPUTIME_ID>(clocks, "cpu_time");
#if defined(__x86_64__) || defined(__aarch64__)
    clocks.push_back({"tsc", read_cpu_counter, std::nullopt});
#endif
    return clocks;
}

}  // namespace

const std::vector<HostClock>& host_clocks() {
    static const std::vector<HostClock> clocks = list_host_clocks();
    return clocks;
}

const HostClock& find_host_clock(const std::string& name) {
    for (const HostClock& clock : host_clocks()) {
        if (clock.name == name) {
            return clock;
        }
    }
    throw Unsupported("this machine has no clock '" + name + "'");
}

}  // namespace tickproof
