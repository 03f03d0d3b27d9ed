#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "stats/random.hpp"

namespace tickproof {

// Host work that is ready to be counted. It owns its memory, and returns how much it did, in the unit of
// its size.
using KnownWork = std::function<std::int64_t()>;

// Does all that must not be counted. The kinds, with the unit of `size`:
//   loop, coin, additions   turns of the loops in known_loops.hpp
//   spin                    ns of this thread's CPU time
//   sleeps                  short sleeps; it returns how many gave up the CPU
//   pages                   fresh pages, touched once
//   scopes                  the same, and half as many again that the kernel touches
//   chase                   flushed lines, read in random order
//   read, write             bytes that come from memory, or are flushed to it
//   traffic                 bytes of a working set that is updated `passes` times, with no flush
KnownWork prepare_known_work(const std::string& kind, std::int64_t size, std::int64_t passes, Random& random);

}  // namespace tickproof
