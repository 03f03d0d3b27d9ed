#pragma once

// Tells a driver that stops now and then from a machine that is merely slow.

#include <set>
#include <span>

#include "model/run.hpp"

namespace tickproof {

// A shorter silence proves no hang: a build, or a moment's load, can take that long.
constexpr double least_hang_s = 5;

struct Timeouts {
    std::set<const Trial*> unexplained;  // the same case then ran promptly in a new worker
    std::set<const Trial*> hangs;        // those of them that were long, if several workers had one
};

Timeouts judge_timeouts(const Manifest& manifest, std::span<const Trial> trials);

}  // namespace tickproof
