#pragma once

// Time that a batch's timer takes from one command and credits to the one beside it.

#include <cstddef>
#include <span>

namespace tickproof {

// One command of a batch, with what the same work reads when it runs alone.
struct BatchReading {
    double reading_ns = 0;
    double usual_ns = 0;
    double spread_ns = 0;
    double least_ns = 0;  // a reading under this is short
};

struct NeighbourTally {
    std::size_t short_readings = 0;
    std::size_t decisive = 0;  // runs of short readings whose loss would stand out of a neighbour's noise
    std::size_t credited = 0;  // of those, the ones whose loss a neighbour gained

    // `batch` is one queue's commands, in order.
    void add(std::span<const BatchReading> batch);

    // Load lengthens a neighbour now and then, but not most times.
    bool shows_credit() const { return credited >= 3 && 2 * credited > decisive; }
};

}  // namespace tickproof
