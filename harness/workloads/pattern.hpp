#pragma once

// Seeded inputs, poisoned outputs and their verification.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <span>

#include "device/backend.hpp"
#include "model/job.hpp"

namespace tickproof {

// The twins of the helpers in kernels/common.cl.
constexpr std::uint32_t scramble(std::uint32_t x) {
    return (x ^ (x >> 15U)) * 0x2C1B3C6DU;
}
constexpr std::uint32_t pattern_word(std::uint32_t seed, std::size_t index) {
    return scramble(scramble(static_cast<std::uint32_t>(index) + seed) + 1U) | 1U;
}

// Even, so it is no word of any pattern.
constexpr std::uint32_t poison_word = 0xDEADBEEE;

// Sizes are rounded up to whole words. Both throw Unsupported for more than the device can allocate.
std::unique_ptr<Buffer> patterned_buffer(DeviceContext& driver, std::size_t bytes, std::uint32_t seed);
std::unique_ptr<Buffer> poisoned_buffer(DeviceContext& driver, std::size_t bytes);

// The largest power of two that the kernel can have as a one-dimensional work-group. A driver's own limit
// need not be one, and then would not divide the global sizes.
std::size_t largest_group(const DeviceContext& driver, const Kernel& kernel);

// The usual work-group size, which is at most that, and a global size rounded up to it.
std::size_t group_size(const DeviceContext& driver, const Kernel& kernel);
constexpr std::size_t round_up(std::size_t value, std::size_t step) {
    return (value + step - 1) / step * step;
}

// A page-aligned part of a buffer for each size among the variants, so that no variant can hide another's
// failure.
class Regions {
public:
    Regions(const Timing& timing, std::size_t bytes_per_unit);

    const Region& of(std::int64_t size) const { return regions_.at(size); }
    std::size_t total_bytes() const { return total_bytes_; }

private:
    std::map<std::int64_t, Region> regions_;
    std::size_t total_bytes_ = 0;
};

// The right word at an index of the whole buffer.
struct Reference {
    static constexpr std::size_t block_words = 1024;

    template <std::invocable<std::size_t> WordAt>
    Reference(WordAt word) : word_at(word), block_agrees(std::bind_front(agrees<WordAt>, word)) {
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx2")) {
            block_agrees = std::bind_front(agrees_by_avx2<WordAt>, word);
        }
#endif
    }

    std::function<std::uint32_t(std::size_t)> word_at;
    // A loop that the compiler can vectorise. A call for each word would take a tenth of a run.
    std::function<bool(const char*, std::size_t)> block_agrees;

private:
    template <typename WordAt>
    [[gnu::flatten]] static bool agrees(const WordAt& word, const char* block, std::size_t first) {
        std::uint32_t differences = 0;
        for (std::size_t index = 0; index < block_words; ++index) {
            std::uint32_t found = 0;
            std::memcpy(&found, block + index * sizeof found, sizeof found);
            differences |= found ^ static_cast<std::uint32_t>(word(first + index));
        }
        return differences == 0;
    }

#ifdef __x86_64__
    // Older vectors cannot multiply 32-bit words, as the patterns do.
    template <typename WordAt>
    [[gnu::flatten, gnu::target("avx2")]] static bool agrees_by_avx2(const WordAt& word, const char* block,
                                                                     std::size_t first) {
        return agrees(word, block, first);
    }
#endif
};

// Both throw WrongAnswer. A region of over 4 MiB is checked at both ends and at 62 places between.
void verify_memory(const void* buffer, Region region, const Reference& reference);
void verify_buffer(DeviceContext& driver, const Buffer& buffer, Region region, const Reference& reference);

}  // namespace tickproof
