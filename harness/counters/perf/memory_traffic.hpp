#pragma once

#include <filesystem>

#include "counters/perf/pmus.hpp"

namespace tickproof {

// The bytes that every memory controller reads, or writes. Throws Refusal rather than count a part of them.
Encodings memory_traffic(const Pmus& pmus, const std::filesystem::path& root, bool writes);

}  // namespace tickproof
