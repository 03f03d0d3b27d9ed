#pragma once

#include <cstdint>
#include <string_view>

#include "model/trace_record.hpp"

namespace tickproof::layers {

// Never 0, which stands for unknown. Hashes are compared only within one process.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t earlier = 0);

// Sets the record's `sample`, and its `whole` when the data is tiny. Given time to spare, so it does for data
// that is small or looks like data sent before. Thread-safe.
void fingerprint(const void* data, TraceRecord& record);

}  // namespace tickproof::layers
