#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <utility>

namespace tickproof {

// The standard fixes this engine's output, but not that of std::shuffle or the distributions.
using Random = std::mt19937_64;

// The same seed gives the same order with every standard library.
template <typename Range>
void shuffle(Range&& items, Random& random) {
    for (std::size_t left = std::size(items); left > 1; --left) {
        std::swap(items[left - 1], items[random() % left]);
    }
}

}  // namespace tickproof
