#include "tools/trace/layer/fingerprint.hpp"

// Compiled in, so that the layer brings no library into the traced program.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <atomic>

#include "device/opencl/layer/layer.hpp"
#include "model/units.hpp"

namespace tickproof::layers {
namespace {

// About a microsecond of hashing.
constexpr std::size_t sampled_lines = 32;
constexpr std::size_t line_bytes = 64;

// Whole buffers may take this long to hash, and then a fiftieth of the program's time.
constexpr std::int64_t first_allowance_ns = 50 * millisecond;
constexpr std::int64_t allowance_divisor = 50;

// Data up to this size is hashed whole at first sight, so that its first repeat is proved. That may use only
// half the allowance, which leaves the rest for data that looks repeated.
constexpr std::size_t promptly_hashed_bytes = mebibyte;

const std::int64_t loaded_ns = now_ns();
std::atomic<std::int64_t> hashing_ns;
std::array<std::atomic<std::uint64_t>, 1021> recent_samples;

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t earlier) {
    const std::uint64_t hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), earlier);
    return hash == 0 ? 1 : hash;
}

Fingerprint fingerprint(const void* data, std::size_t size) {
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (bytes.size() <= sampled_lines * line_bytes) {
        const std::uint64_t hash = hash_bytes(bytes);
        return {hash, hash};
    }
    Fingerprint hashes;
    for (std::size_t line = 0; line < sampled_lines; ++line) {
        const std::size_t at = (bytes.size() - line_bytes) * line / (sampled_lines - 1);
        hashes.sample = hash_bytes(bytes.substr(at, line_bytes), hashes.sample);
    }
    const bool seen =
        recent_samples.at(hashes.sample % recent_samples.size()).exchange(hashes.sample) == hashes.sample;
    const std::int64_t begin_ns = now_ns();
    const std::int64_t allowance_ns = first_allowance_ns + (begin_ns - loaded_ns) / allowance_divisor;
    if (seen ? hashing_ns < allowance_ns
             : bytes.size() <= promptly_hashed_bytes && hashing_ns < allowance_ns / 2) {
        hashes.whole = hash_bytes(bytes);
        hashing_ns += now_ns() - begin_ns;
    }
    return hashes;
}

}  // namespace tickproof::layers
