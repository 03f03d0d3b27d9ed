// What sampling saw of the caller's functions. Nothing here is corrected or judged.
#pragma once

#include <optional>
#include <vector>

#include "tools/python/stopwatch.hpp"

namespace tickproof::python {

// A call, and the reference kernel that was timed straight before or after it in the same way.
struct PairedCall {
    std::size_t block = 0;  // a block calls every function once
    TimedCall call;
    double reference_ns = 0;
    double reference_length_ns = 0;
};

// A call with every queue held, if the function bears a gate, and waited for; and a reference kernel timed in
// that way and in the usual one.
struct Probe {
    TimedCall call;
    TimedCall reference;
    TimedCall usual_reference;
};

struct ObservedFunction {
    TimedCall first_call;
    bool gated = true;
    std::vector<PairedCall> calls;
    int discarded = 0;  // calls during which the gate had to be opened
    double longest_discarded_ns = 0;
    std::vector<Probe> probes;
    std::optional<double> in_stream_ns;  // the host's time for each of many calls in a row, with one wait
};

struct Observations {
    std::vector<ObservedFunction> functions;
    std::vector<double> empty_pair_ns;  // what a gated pair of events reads with nothing between them
    std::vector<Telemetry> telemetry;
};

}  // namespace tickproof::python
