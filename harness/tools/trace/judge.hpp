#pragma once

#include <set>

#include "model/finding.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof::trace {

struct JudgedTrace {
    Judgement judgement;
    bool layer_loaded = false;
    std::string cuda_refusal;                 // why a CUDA program could not be traced
    std::set<std::string> untrusted_devices;  // by text
    Manifest manifest;                        // what a comparison needs to know of it, as of a run
};

// Throws Error for a damaged trace.
JudgedTrace judge(const TraceFolder& folder);

constexpr const char* unloaded_layer_remedy =
    "Check that the program uses CUDA, or OpenCL through the system's libOpenCL.so.1. The CUDA toolkit's "
    "OpenCL loader ignores layers; put the system's folder first on LD_LIBRARY_PATH.";

constexpr const char* refused_cuda_remedy =
    "Run it under no other profiler, and set CUDA_HOME to a toolkit that has CUPTI and is no newer than the "
    "driver.";

}  // namespace tickproof::trace
