#include "system/busy_threads.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "model/units.hpp"
#include "system/affinity.hpp"

namespace tickproof {

void multiply_step() {
    constexpr int turns = 1024;
    std::uint64_t a = 3;
    std::uint64_t b = 5;
    std::uint64_t c = 7;
    std::uint64_t d = 9;
    std::uint64_t e = 11;
    std::uint64_t f = 13;
    std::uint64_t g = 15;
    std::uint64_t h = 17;
    for (int turn = 0; turn < turns; ++turn) {
        a *= a, b *= b, c *= c, d *= d, e *= e, f *= f, g *= g, h *= h;
        // Keeps the compiler from folding or vectorising them.
        asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h));
    }
}

// The ceiling is for virtual machines, which report a whole server's cache and get a sliver of it.
StreamBuffer::StreamBuffer(std::int64_t cache_bytes) {
    const auto bytes = static_cast<std::size_t>(std::clamp(4 * cache_bytes, 64 * mebibyte, 512 * mebibyte));
    words_.reserve(bytes / sizeof(std::uint64_t));
    // Small pages take longer to touch and free than the reading takes to measure.
    constexpr std::size_t huge_page_bytes = 2 * mebibyte;
    void* begin = words_.data();
    std::size_t room = bytes;
    madvise(std::align(huge_page_bytes, huge_page_bytes, begin, room), bytes - huge_page_bytes,
            MADV_HUGEPAGE);
    words_.resize(bytes / sizeof(std::uint64_t), 1);
}

void StreamBuffer::read_step(std::size_t step) const {
    constexpr std::size_t line_words = 8;
    const std::uint64_t* words = &words_[step % steps() * step_words];
    std::uint64_t sum = 0;
    for (std::size_t word = 0; word < step_words; word += line_words) {
        sum += words[word];
    }
    asm volatile("" : : "r"(sum));
}

void BusyThreads::Member::serve(const StreamBuffer* memory, std::size_t first_step) {
    const CpuPin pin(task.cpu);
    for (std::uint64_t done = 0; duty != Duty::leave;) {
        duty.wait(Duty::sleep);
        if (task.work == Work::memory) {
            memory->read_step(first_step + done);
        } else {
            multiply_step();
        }
        if (!pin.held() || sched_getcpu() != task.cpu) {
            strayed = true;
        }
        steps.store(++done, std::memory_order_relaxed);
    }
}

void BusyThreads::Member::order(Duty next) {
    if (duty.exchange(next) != next) {
        duty.notify_one();
    }
}

BusyThreads::BusyThreads(std::span<const Neighbour> threads, const StreamBuffer* memory) {
    for (const Neighbour& task : threads) {
        // Spread over the buffer, so that none reads what another has just cached.
        const std::size_t first_step =
            memory != nullptr ? members_.size() * memory->steps() / threads.size() : 0;
        Member& member = members_.emplace_back();
        member.task = task;
        member.thread = std::thread(&Member::serve, &member, memory, first_step);
    }
}

BusyThreads::Member::~Member() {
    order(Duty::leave);
    if (thread.joinable()) {
        thread.join();
    }
}

void BusyThreads::work_on(std::span<const int> cpus) {
    std::vector<std::pair<const Member*, std::uint64_t>> starting;
    for (Member& member : members_) {
        const bool wanted = std::ranges::count(cpus, member.task.cpu) > 0;
        if (wanted) {
            starting.emplace_back(&member, member.steps);
        }
        member.order(wanted ? Duty::work : Duty::sleep);
    }
    for (const auto& [member, before] : starting) {
        while (member->steps == before) {
            std::this_thread::yield();
        }
    }
}

void BusyThreads::work_on_all() {
    std::vector<int> cpus;
    for (const Member& member : members_) {
        cpus.push_back(member.task.cpu);
    }
    work_on(cpus);
}

std::uint64_t BusyThreads::steps() const {
    std::uint64_t total = 0;
    for (const Member& member : members_) {
        total += member.steps.load(std::memory_order_relaxed);
    }
    return total;
}

bool BusyThreads::held() const {
    return std::ranges::none_of(members_, [](const Member& member) { return member.strayed.load(); });
}

}  // namespace tickproof
