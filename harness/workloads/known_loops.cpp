#include "workloads/known_loops.hpp"

#include "model/error.hpp"

namespace tickproof {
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
