#include "device/faults/injection.hpp"

#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <thread>

#include "system/time.hpp"

namespace tickproof::faults {

std::int64_t Injected::add_lag(std::int64_t queue_lag_ns, std::int64_t host_part_ns) {
    const std::int64_t duration_ns = std::max<std::int64_t>(0, stamped ? times.duration_ns() : host_part_ns);
    const std::int64_t own_ns =
        decision.extra_ns + std::llround(decision.extra_share * static_cast<double>(duration_ns));
    const std::int64_t inherited_ns = batched ? queue_lag_ns : 0;
    times.shift_from(Stamp::start, inherited_ns);
    times.shift_from(Stamp::end, own_ns);
    return inherited_ns + own_ns;
}

bool misbehave(const Decision& decision) {
    if (decision.find(Kind::print) != nullptr) {
        for (std::FILE* stream : {stdout, stderr}) {
            std::fputs("fault layer: {\"noise\": <b>from a talkative driver</b>\n", stream);
            std::fflush(stream);
        }
    }
    if (decision.find(Kind::crash) != nullptr) {
        // A driver's compiler may have a handler that would swallow a signal with no bad access behind it.
        std::signal(SIGSEGV, SIG_DFL);
        std::raise(SIGSEGV);
    }
    while (decision.find(Kind::hang) != nullptr) {
        pause();
    }
    return decision.find(Kind::error) == nullptr;
}

void corrupt(std::span<std::byte> data, How how) {
    constexpr std::byte flipped_bits{0x55};
    for (std::byte& byte : how == How::byte && !data.empty() ? data.subspan(data.size() / 2, 1) : data) {
        byte ^= flipped_bits;
    }
}

void hold_until(std::int64_t ready_ns) {
    // A sleep overshoots by up to this much, so the end of a hold is spun.
    constexpr std::int64_t spin_ns = 300'000;
    for (std::int64_t left_ns = ready_ns - host_now_ns(); left_ns > 0; left_ns = ready_ns - host_now_ns()) {
        if (left_ns > spin_ns) {
            std::this_thread::sleep_for(std::chrono::nanoseconds(left_ns - spin_ns));
        }
    }
}

}  // namespace tickproof::faults
