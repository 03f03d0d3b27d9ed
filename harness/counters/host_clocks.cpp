#include "counters/host_clocks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <latch>
#include <limits>
#include <random>
#include <thread>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/affinity.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

constexpr std::int64_t no_step_yet = std::numeric_limits<std::int64_t>::max();

// Two threads take turns to read the clock. Turn n + 1 provably happens after turn n.
class ClockRally {
public:
    ClockRally(const HostClock& clock, std::int64_t turns, std::int64_t deadline_ns)
        : clock_(clock), turns_(turns), deadline_ns_(deadline_ns) {}

    // Takes every second turn, on the receiving CPU.
    void play(std::int64_t first_turn, HandOvers& received) {
        const CpuPin pin(received.to_cpu);
        if (!pin.held()) {
            misplaced_ = true;
        }
        // Sleeping here frees the CPU for a partner that still has to leave it.
        placed_.arrive_and_wait();
        for (std::int64_t turn = first_turn; turn <= turns_ && !misplaced_ && wait_for(turn); turn += 2) {
            const std::int64_t reading = clock_.read();
            const std::int64_t handed = reading_;
            reading_ = reading;
            turn_.store(turn + 1, std::memory_order_release);
            if (turn > 0) {
                received.least_step = std::min(received.least_step, reading - handed);
                ++received.count;
            }
        }
    }

private:
    bool wait_for(std::int64_t turn) const {
        // Looking at the time delays a hand-over, and a slow hand-over hides a small offset.
        constexpr int spins_between_looks = 4096;
        do {
            for (int spin = 0; spin < spins_between_looks; ++spin) {
                if (turn_.load(std::memory_order_acquire) == turn) {
                    return true;
                }
            }
        } while (host_now_ns() < deadline_ns_);
        return false;
    }

    const HostClock& clock_;
    std::int64_t turns_;
    std::int64_t deadline_ns_;
    std::latch placed_{2};
    std::atomic<bool> misplaced_ = false;
    std::atomic<std::int64_t> turn_ = 0;
    std::int64_t reading_ = 0;
};

}  // namespace

ReadBurst read_burst(const HostClock& clock, std::int64_t reads) {
    std::int64_t least_step = no_step_yet;
    std::int64_t previous = clock.read();
    const std::int64_t begin_ns = host_now_ns();
    for (std::int64_t read = 0; read < reads; ++read) {
        const std::int64_t reading = clock.read();
        least_step = std::min(least_step, reading - previous);
        previous = reading;
    }
    return {.elapsed_ns = host_now_ns() - begin_ns, .least_step = least_step};
}

std::vector<std::int64_t> read_unevenly(const HostClock& clock, std::size_t reads, std::uint64_t seed) {
    constexpr std::uint64_t most_spins = 1024;  // a few hundred ns
    std::mt19937_64 random(seed);
    std::vector<std::int64_t> readings(reads);
    for (std::int64_t& reading : readings) {
        for (std::uint64_t spins = random() % most_spins; spins > 0; --spins) {
            asm volatile("");
        }
        reading = clock.read();
    }
    return readings;
}

BracketedRead read_bracketed(const HostClock& clock) {
    std::array<BracketedRead, 5> tries;
    for (BracketedRead& read : tries) {
        read = {.before_ns = host_now_ns(), .reading = clock.read(), .after_ns = host_now_ns()};
    }
    return std::ranges::min(tries, {},
                            [](const BracketedRead& read) { return read.after_ns - read.before_ns; });
}

std::vector<HandOvers> hand_over_along(const HostClock& clock, std::span<const int> cpus,
                                       std::int64_t turns_per_pair, std::int64_t budget_ns) {
    const std::int64_t deadline_ns = host_now_ns() + budget_ns;
    std::vector<HandOvers> directions;
    for (std::size_t next = 1; next < cpus.size() && host_now_ns() < deadline_ns; ++next) {
        HandOvers onward{.from_cpu = cpus[next - 1], .to_cpu = cpus[next], .least_step = no_step_yet};
        HandOvers back{.from_cpu = cpus[next], .to_cpu = cpus[next - 1], .least_step = no_step_yet};
        ClockRally rally(clock, turns_per_pair, deadline_ns);
        std::jthread partner([&] { rally.play(1, onward); });
        rally.play(0, back);
        partner.join();
        directions.insert(directions.end(), {onward, back});
    }
    std::erase_if(directions, [](const HandOvers& direction) { return direction.count == 0; });
    return directions;
}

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
