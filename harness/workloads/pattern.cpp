#include "workloads/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint32_t);

// Checking gigabytes in every trial would take longer than measuring them.
std::vector<Region> windows_to_check(Region region) {
    constexpr std::size_t windows = 64;
    constexpr std::size_t whole_bytes = 4 * mebibyte;
    constexpr std::size_t window_bytes = 16 * kibibyte;
    if (region.bytes <= whole_bytes) {
        return {region};
    }
    std::vector<Region> parts;
    for (std::size_t window = 0; window < windows; ++window) {
        const std::size_t from =
            (region.bytes - window_bytes) * window / (windows - 1) / word_bytes * word_bytes;
        parts.push_back({region.offset + from, window + 1 == windows ? region.bytes - from : window_bytes});
    }
    return parts;
}

void compare_window(const char* window_start, Region window, const Reference& reference) {
    constexpr std::size_t block_bytes = Reference::block_words * word_bytes;
    std::size_t at = 0;
    while (at + block_bytes <= window.bytes &&
           reference.block_agrees(window_start + at, (window.offset + at) / word_bytes)) {
        at += block_bytes;
    }
    for (; at < window.bytes; at += word_bytes) {
        const std::uint32_t expected = reference.word_at((window.offset + at) / word_bytes);
        std::uint32_t found = expected;
        if (window.bytes - at >= word_bytes) {
            std::memcpy(&found, window_start + at, word_bytes);
        } else {
            std::memcpy(&found, window_start + at, window.bytes - at);
        }
        if (found != expected) {
            throw WrongAnswer(fmt::format("byte {} holds {:#010x}{}, not {:#010x}", window.offset + at, found,
                                          found == poison_word ? " (never written)" : "", expected));
        }
    }
}

}  // namespace

std::unique_ptr<Buffer> patterned_buffer(DeviceContext& driver, std::size_t bytes, std::uint32_t seed) {
    const std::uint64_t words = round_up(bytes, word_bytes) / word_bytes;
    std::unique_ptr<Buffer> buffer = driver.allocate(words * word_bytes);
    const std::unique_ptr<Kernel> kernel = driver.kernel("pattern", "write_pattern", "");
    kernel->set_all(buffer, words, seed);
    const std::size_t group = group_size(driver, *kernel);
    driver.untimed_queue().run(op::Launch{kernel.get(), round_up(words, group), group});
    return buffer;
}

std::unique_ptr<Buffer> poisoned_buffer(DeviceContext& driver, std::size_t bytes) {
    const Region whole{0, round_up(bytes, word_bytes)};
    std::unique_ptr<Buffer> buffer = driver.allocate(whole.bytes);
    driver.untimed_queue().run(op::Fill{buffer.get(), whole, poison_word});
    return buffer;
}

std::size_t largest_group(const DeviceContext& driver, const Kernel& kernel) {
    return std::bit_floor(
        std::min(kernel.limits().largest_group, driver.limits().largest_group_sides.front()));
}

std::size_t group_size(const DeviceContext& driver, const Kernel& kernel) {
    return std::min<std::size_t>(256, largest_group(driver, kernel));
}

Regions::Regions(const Timing& timing, std::size_t bytes_per_unit) {
    constexpr std::size_t page_bytes = 4096;
    for (const Variant& variant : timing.variants) {
        const std::size_t bytes = static_cast<std::size_t>(variant.size) * bytes_per_unit;
        if (regions_.try_emplace(variant.size, Region{total_bytes_, bytes}).second) {
            total_bytes_ += round_up(bytes, page_bytes);
        }
    }
}

void verify_memory(const void* buffer, Region region, const Reference& reference) {
    for (const Region& window : windows_to_check(region)) {
        compare_window(static_cast<const char*>(buffer) + window.offset, window, reference);
    }
}

void verify_buffer(DeviceContext& driver, const Buffer& buffer, Region region, const Reference& reference) {
    const std::vector<Region> windows = windows_to_check(region);
    std::vector<std::size_t> starts{0};
    for (const Region& window : windows) {
        starts.push_back(starts.back() + window.bytes);
    }
    const std::shared_ptr<HostBlock> block = driver.borrow_pageable(starts.back());
    auto* copy = static_cast<char*>(block->data());
    std::memset(copy, 0, starts.back());  // it may hold an earlier right answer

    // A wait for each window would take longer than many a trial.
    Queue& queue = driver.untimed_queue();
    for (std::size_t at = 1; at < windows.size(); ++at) {
        queue.enqueue(op::Read{&buffer, windows[at], copy + starts[at], Transport::enqueued}, nullptr, 0);
    }
    if (windows.size() > 1) {
        queue.finish();
    }
    queue.run(op::Read{&buffer, windows.front(), copy});
    for (std::size_t at = 0; at < windows.size(); ++at) {
        compare_window(copy + starts[at], windows[at], reference);
    }
}

}  // namespace tickproof
