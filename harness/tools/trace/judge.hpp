#pragma once

#include <set>

#include "model/finding.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof::trace {

struct JudgedTrace {
    Judgement judgement;
    bool layer_loaded = false;
    std::set<std::string> untrusted_devices;  // by text
};

// Throws Error for a damaged trace.
JudgedTrace judge(const TraceFolder& folder);

constexpr const char* unloaded_layer_remedy =
    "Check that the program uses OpenCL through the system's libOpenCL.so.1. The CUDA toolkit's loader "
    "ignores layers; put the system's folder first on LD_LIBRARY_PATH.";

}  // namespace tickproof::trace
