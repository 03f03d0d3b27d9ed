#pragma once

#include <cstdint>
#include <string_view>

namespace tickproof::layers {

// Never 0, which stands for unknown. The same bytes give the same hash in every process.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t earlier = 0);

struct Fingerprint {
    std::uint64_t sample = 0;  // a hash of parts of the data
    std::uint64_t whole = 0;
};

// It has the `whole` of tiny data and, given time to spare, of data that is small or looks like data sent
// before. Thread-safe.
Fingerprint fingerprint(const void* data, std::size_t size);

}  // namespace tickproof::layers
