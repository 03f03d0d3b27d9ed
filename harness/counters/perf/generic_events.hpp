#pragma once

#include <map>
#include <string>

#include "counters/perf/encoding.hpp"

namespace tickproof {

// The kernel's software, hardware and cache events, by perf's names in lower case.
const std::map<std::string, Encoding>& generic_events();

// Limited to user scope, these open without complaint and always read zero.
bool happens_only_in_kernel(const Encoding& encoding);

// These run on in the kernel whatever is excluded.
bool is_software_clock(const Encoding& encoding);

}  // namespace tickproof
