#pragma once

#include "model/trial.hpp"

namespace tickproof {

// Something that is read before and after a trial's counted work.
class Instrument {
public:
    virtual ~Instrument() = default;

    virtual void start() = 0;

    // May come just before stop(), to take the closing readings without allocating, so that one
    // instrument's bookkeeping is not counted by the next.
    virtual void freeze() {}

    // Adds the readings since start() to the trial. What cannot be read is added with its reason.
    virtual void stop(Trial& trial) = 0;
};

}  // namespace tickproof
