// CUDA C++ through NVRTC, which is found at run time.
#pragma once

#include <map>
#include <string>

#include "device/backend.hpp"

namespace tickproof::cuda {

struct Compiled {
    std::string compiler;  // "NVRTC 13.0"
    std::string ptx;
    std::string cubin;                           // empty when the options name a virtual architecture
    std::map<std::string, std::string> symbols;  // of the source's `kernels`, which C++ mangles
};

// For an architecture such as 90, unless the options name one. Throws Error with the compiler's log.
Compiled compile(const ProgramSource& source, int architecture);

}  // namespace tickproof::cuda
