#pragma once

// Events on a hybrid CPU, where each kind of core has a PMU of its own.

#include "counters/perf/pmus.hpp"

namespace tickproof {

// A generic or raw event, once for each kind of core. On any other CPU it stays as it is.
Encodings on_each_core_type(const Encoding& encoding, const Pmus& pmus);

// Adds each kind of core that the event leaves out. `asked` is as in OtherCores.
void add_other_cores(Encodings& encodings, const Pmus& pmus, bool asked);

// Leaves out the kinds of core that are known to lack the event. Throws Refusal if all do.
void drop_unimplemented(Encodings& encodings, const Pmus& pmus);

}  // namespace tickproof
