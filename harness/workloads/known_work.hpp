#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "stats/random.hpp"

namespace tickproof {

// Host work that is ready to be counted. It owns its memory, and returns how much it did, in the unit of
// its size.
using KnownWork = std::function<std::int64_t()>;

// Does all that must not be counted. The kinds, with the unit of `size`:
//   loop, coin, additions   turns of the loops declared below
//   spin                    ns of this thread's CPU time
//   sleeps                  short sleeps; it returns how many gave up the CPU
//   pages                   fresh pages, touched once
//   scopes                  the same, and half as many again that the kernel touches
//   chase                   flushed lines, read in random order
//   read, write             bytes that come from memory, or are flushed to it
//   traffic                 bytes of a working set that is updated `passes` times, with no flush
KnownWork prepare_known_work(const std::string& kind, std::int64_t size, std::int64_t passes, Random& random);

// Loops in assembly, so that no compiler can change what they execute. Each needs at least one turn, and
// throws Unsupported on processors other than x86-64 and arm64.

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
