#pragma once

#include "model/trial.hpp"

namespace tickproof {

// Something that is read before and after a trial's counted work.
class Instrument {
public:
    virtual ~Instrument() = default;

    virtual void start() = 0;

    // Adds the readings since start() to the trial. What cannot be read is added with its reason.
    virtual void stop(Trial& trial) = 0;
};

}  // namespace tickproof
