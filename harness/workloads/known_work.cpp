#include "workloads/known_work.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <map>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

constexpr std::size_t line_bytes = 64;

// Fresh anonymous memory.
class Mapping {
public:
    Mapping(std::size_t size, int advice)
        : size_(size),
          start_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        if (start_ == MAP_FAILED) {
            throw Unsupported("memory for the work was refused: " + last_error());
        }
        // It fails only on a kernel that has no huge pages.
        madvise(start_, size, advice);
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping() { munmap(start_, size_); }

    std::span<std::byte> bytes() const { return {static_cast<std::byte*>(start_), size_}; }
    volatile std::uint64_t& word_at(std::size_t offset) const {
        return static_cast<std::uint64_t*>(start_)[offset / sizeof(std::uint64_t)];
    }

    void increment_every(std::size_t stride) const {
        for (std::size_t at = 0; at < size_; at += stride) {
            word_at(at) = word_at(at) + 1;
        }
    }

    // A store alone: a load first would fault twice on a fresh page.
    void store_every(std::size_t stride) const {
        for (std::size_t at = 0; at < size_; at += stride) {
            word_at(at) = 1;
        }
    }

private:
    std::size_t size_;
    void* start_;
};

struct WorkOrder {
    std::int64_t size;
    std::int64_t passes;
    Random& random;
};

std::size_t page_bytes() {
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

// Huge pages keep page-table walks out of the traffic.
std::shared_ptr<Mapping> resident_memory(std::size_t size) {
    auto memory = std::make_shared<Mapping>(size, MADV_HUGEPAGE);
    memory->store_every(line_bytes);
    return memory;
}

void require_answer(bool right, const std::string& work) {
    if (!right) {
        throw WrongAnswer(work + " gave the wrong result");
    }
}

KnownWork loop_work(const WorkOrder& order) {
    return [turns = order.size] {
        plain_loop(turns);
        return turns;
    };
}

KnownWork coin_work(const WorkOrder& order) {
    return [turns = order.size, seed = order.random()] {
        const std::int64_t lead = 2 * coin_loop(turns, seed) - turns;
        // Ten standard deviations.
        require_answer(lead * lead <= 100 * turns, "the coin-tossing loop");
        return turns;
    };
}

KnownWork addition_work(const WorkOrder& order) {
    return [turns = order.size] {
        require_answer(static_cast<std::int64_t>(addition_loop(turns)) == 4 * turns, "the adding loop");
        return turns;
    };
}

std::int64_t thread_cpu_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * second + now.tv_nsec;
}

KnownWork spin_work(const WorkOrder& order) {
    return [length_ns = order.size] {
        const std::int64_t begin_ns = thread_cpu_ns();
        std::int64_t spent_ns = 0;
        while (spent_ns < length_ns) {
            spent_ns = thread_cpu_ns() - begin_ns;
        }
        return spent_ns;
    };
}

std::int64_t voluntary_switches() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

KnownWork sleep_work(const WorkOrder& order) {
    return [sleeps = order.size] {
        const std::int64_t before = voluntary_switches();
        for (std::int64_t sleep = 0; sleep < sleeps; ++sleep) {
            std::this_thread::sleep_for(std::chrono::microseconds(10));
        }
        return voluntary_switches() - before;
    };
}

KnownWork page_work(const WorkOrder& order) {
    return
        [pages = order.size, memory = std::make_shared<Mapping>(order.size * page_bytes(), MADV_NOHUGEPAGE)] {
            memory->store_every(page_bytes());
            return pages;
        };
}

KnownWork scope_work(const WorkOrder& order) {
    return [in_user = page_work(order),
            memory = std::make_shared<Mapping>(order.size / 2 * page_bytes(), MADV_NOHUGEPAGE),
            zeros = std::make_shared<Descriptor>(open("/dev/zero", O_RDONLY | O_CLOEXEC))] {
        if (::read(zeros->get(), memory->bytes().data(), memory->bytes().size()) < 0) {
            throw Unsupported("/dev/zero cannot be read: " + last_error());
        }
        return in_user();
    };
}

KnownWork chase_work(const WorkOrder& order) {
    // Too far apart for a prefetcher of neighbouring lines to fetch one with another.
    constexpr std::size_t stride = 8 * line_bytes;
    std::vector<std::size_t> ring(static_cast<std::size_t>(order.size));
    std::iota(ring.begin(), ring.end(), 0);
    shuffle(ring, order.random);
    const auto memory = std::make_shared<Mapping>(ring.size() * stride, MADV_HUGEPAGE);
    for (std::size_t at = 0; at < ring.size(); ++at) {
        memory->word_at(ring[at] * stride) = ring[(at + 1) % ring.size()] * stride;
    }
    flush_lines(memory->bytes(), stride);
    return [memory] {
        std::int64_t lines = 1;
        for (std::size_t at = memory->word_at(0); at != 0; at = memory->word_at(at)) {
            ++lines;
        }
        return lines;
    };
}

KnownWork read_work(const WorkOrder& order) {
    const auto memory = resident_memory(order.size);
    flush_lines(memory->bytes(), line_bytes);
    return [memory] {
        std::uint64_t lines = 0;
        for (std::size_t at = 0; at < memory->bytes().size(); at += line_bytes) {
            lines += memory->word_at(at);
        }
        return static_cast<std::int64_t>(lines * line_bytes);
    };
}

KnownWork write_work(const WorkOrder& order) {
    const auto memory = resident_memory(order.size);
    flush_lines(memory->bytes(), line_bytes);
    return [memory] {
        memory->increment_every(line_bytes);
        flush_lines(memory->bytes(), line_bytes);
        return std::ssize(memory->bytes());
    };
}

KnownWork traffic_work(const WorkOrder& order) {
    return [memory = resident_memory(order.size), passes = order.passes] {
        for (std::int64_t pass = 0; pass < passes; ++pass) {
            memory->increment_every(line_bytes);
        }
        return passes * std::ssize(memory->bytes());
    };
}

}  // namespace

KnownWork prepare_known_work(const std::string& kind, std::int64_t size, std::int64_t passes,
                             Random& random) {
    static const std::map<std::string, KnownWork (*)(const WorkOrder&)> kinds{
        {"loop", loop_work},    {"coin", coin_work},   {"additions", addition_work}, {"spin", spin_work},
        {"sleeps", sleep_work}, {"pages", page_work},  {"scopes", scope_work},       {"chase", chase_work},
        {"read", read_work},    {"write", write_work}, {"traffic", traffic_work}};
    return kinds.at(kind)({size, passes, random});
}

namespace {

// Knuth's 64-bit congruential generator, whose top bit has a period that no predictor can hold.
[[maybe_unused]] constexpr std::uint64_t coin_multiplier = 6364136223846793005U;

}  // namespace

#if defined(__x86_64__)

void plain_loop(std::int64_t turns) {
    asm volatile(
        "1: nop\n"
        "   nop\n"
        "   dec %0\n"
        "   jnz 1b"
        : "+r"(turns)
        :
        : "cc");
}

std::int64_t coin_loop(std::int64_t turns, std::uint64_t seed) {
    std::int64_t heads = 0;
    asm volatile(
        "1: imul %3, %1\n"
        "   inc %1\n"
        "   jns 2f\n"
        "   inc %2\n"
        "2: dec %0\n"
        "   jnz 1b"
        : "+&r"(turns), "+&r"(seed), "+&r"(heads)
        : "r"(coin_multiplier)
        : "cc");
    return heads;
}

double addition_loop(std::int64_t turns) {
    double sum = 0;
    asm volatile(
        "1: .rept 4\n"
        "   addsd %2, %1\n"
        "   .endr\n"
        "   dec %0\n"
        "   jnz 1b"
        : "+r"(turns), "+&x"(sum)
        : "x"(1.0)
        : "cc");
    return sum;
}

void flush_lines(std::span<std::byte> memory, std::size_t stride) {
    for (std::size_t at = 0; at < memory.size(); at += stride) {
        asm volatile("clflush (%0)" : : "r"(&memory[at]) : "memory");
    }
    asm volatile("mfence" : : : "memory");
}

std::int64_t tsc_ticks() {
    __builtin_ia32_lfence();
    return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
}

#elif defined(__aarch64__)

void plain_loop(std::int64_t turns) {
    asm volatile(
        "1: nop\n"
        "   nop\n"
        "   subs %0, %0, #1\n"
        "   b.ne 1b"
        : "+r"(turns)
        :
        : "cc");
}

std::int64_t coin_loop(std::int64_t turns, std::uint64_t seed) {
    std::int64_t heads = 0;
    asm volatile(
        "1: mul %1, %1, %3\n"
        "   adds %1, %1, #1\n"
        "   b.pl 2f\n"
        "   add %2, %2, #1\n"
        "2: subs %0, %0, #1\n"
        "   b.ne 1b"
        : "+&r"(turns), "+&r"(seed), "+&r"(heads)
        : "r"(coin_multiplier)
        : "cc");
    return heads;
}

double addition_loop(std::int64_t turns) {
    double sum = 0;
    asm volatile(
        "1: .rept 4\n"
        "   fadd %d1, %d1, %d2\n"
        "   .endr\n"
        "   subs %0, %0, #1\n"
        "   b.ne 1b"
        : "+r"(turns), "+&w"(sum)
        : "w"(1.0)
        : "cc");
    return sum;
}

void flush_lines(std::span<std::byte> memory, std::size_t stride) {
    for (std::size_t at = 0; at < memory.size(); at += stride) {
        asm volatile("dc civac, %0" : : "r"(&memory[at]) : "memory");
    }
    asm volatile("dsb sy" : : : "memory");
}

std::int64_t tsc_ticks() {
    return 0;
}

#else

constexpr const char* no_known_loops = "known work is written only for x86-64 and arm64";

void plain_loop(std::int64_t /*turns*/) {
    throw Unsupported(no_known_loops);
}

std::int64_t coin_loop(std::int64_t /*turns*/, std::uint64_t /*seed*/) {
    throw Unsupported(no_known_loops);
}

double addition_loop(std::int64_t /*turns*/) {
    throw Unsupported(no_known_loops);
}

void flush_lines(std::span<std::byte> /*memory*/, std::size_t /*stride*/) {
    throw Unsupported(no_known_loops);
}

std::int64_t tsc_ticks() {
    return 0;
}

#endif

}  // namespace tickproof
