// After a driver upgrade every kernel is compiled anew. That takes four seconds on an H100, and threads do
// not shorten it, but processes do.
#pragma once

#include "model/run.hpp"
#include "system/child_process.hpp"

namespace tickproof {

// Runs the jobs that are slow to build in several workers at once, only to fill the driver's cache. Their
// trials are not kept: the run repeats each, and so meets any failure itself.
void build_ahead(const Manifest& manifest, const Environment& environment);

}  // namespace tickproof
