#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace tickproof {

// Calls work(index) for each index below `count`, in any order and on several threads, and passes on what it
// throws. No thread outlives the call.
template <typename Work>
void in_parallel(std::size_t count, const Work& work) {
    // More gain little, and the machine may be shared.
    constexpr std::size_t most_threads = 8;
    const std::size_t threads =
        std::min({count, most_threads, std::size_t{std::thread::hardware_concurrency()}});

    std::atomic<std::size_t> next = 0;
    const auto take_turns = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            work(index);
        }
    };
    std::vector<std::future<void>> helpers(threads > 1 ? threads - 1 : 0);
    std::ranges::generate(helpers, [&] { return std::async(take_turns); });
    take_turns();
    std::ranges::for_each(helpers, &std::future<void>::get);
}

}  // namespace tickproof
