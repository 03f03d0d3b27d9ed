#pragma once

// Loops in assembly, so that no compiler can change what they execute. Each needs at least one turn, and
// throws Unsupported on processors other than x86-64 and arm64.

#include <cstddef>
#include <cstdint>
#include <span>

namespace tickproof {

// Four instructions a turn, of which one is a branch.
void plain_loop(std::int64_t turns);

// Two branches a turn, of which one follows a pseudo-random bit. Returns how often that bit was set.
std::int64_t coin_loop(std::int64_t turns, std::uint64_t seed);

// Four scalar double additions of 1 a turn. Returns their sum.
double addition_loop(std::int64_t turns);

// Writes back and drops from every cache the line at each multiple of `stride`.
void flush_lines(std::span<std::byte> memory, std::size_t stride);

// The time stamp counter of x86-64; 0 elsewhere.
std::int64_t tsc_ticks();

}  // namespace tickproof
