#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <span>
#include <thread>
#include <vector>

#include "model/topology.hpp"

namespace tickproof {

// A few microseconds of independent multiplications, which fill the ports that SMT siblings share.
void multiply_step();

// Memory that no cache can hold, with every page touched.
class StreamBuffer {
public:
    explicit StreamBuffer(std::int64_t cache_bytes);

    static constexpr std::size_t step_bytes = 64 << 10;
    std::size_t steps() const { return words_.size() / step_words; }
    std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_)); }

    // Reads one step's worth, a word from every cache line; `step` wraps around.
    void read_step(std::size_t step) const;

private:
    static constexpr std::size_t step_words = step_bytes / sizeof(std::uint64_t);
    std::vector<std::uint64_t> words_;
};

// One pinned thread for each entry, asleep until it is set to work. They end with this object.
class BusyThreads {
public:
    // `memory` is needed only for memory-bound work.
    BusyThreads(std::span<const Neighbour> threads, const StreamBuffer* memory);
    BusyThreads(const BusyThreads&) = delete;
    BusyThreads& operator=(const BusyThreads&) = delete;

    // Sets the threads on these CPUs to work and the others to sleep, and returns once they have begun.
    void work_on(std::span<const int> cpus);
    void work_on_all();

    // Finished so far, by all threads.
    std::uint64_t steps() const;

    // Every step so far ran on its thread's own CPU.
    bool held() const;

private:
    enum class Duty { sleep, work, leave };

    struct alignas(128) Member {
        Neighbour task;
        std::atomic<Duty> duty = Duty::sleep;
        std::atomic<std::uint64_t> steps = 0;
        std::atomic<bool> strayed = false;
        std::thread thread;

        ~Member();
        void serve(const StreamBuffer* memory, std::size_t first_step);
        void order(Duty next);
    };

    std::list<Member> members_;
};

}  // namespace tickproof
