#pragma once

#include "tools/python/observations.hpp"

namespace tickproof::python {

struct SamplingOptions {
    bool cold = false;
    double warmup_ns = 0;  // these two are for each function
    double budget_ns = 0;
    double precision = 0;      // a share of the time, or 0 for none
    double time_limit_ns = 0;  // for reaching that precision
};

struct NoRoomToFlush : Error {
    using Error::Error;
};

// Calls the functions in turn, in shuffled blocks. `setup` may be empty, and otherwise precedes every call.
Observations sample(CallerQueue& queue, const Calibration& calibration, const std::vector<Work>& functions,
                    const std::function<void()>& setup, const SamplingOptions& options);

}  // namespace tickproof::python
