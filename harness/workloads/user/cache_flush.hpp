#pragma once

#include <algorithm>

#include "model/units.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::user {

// Empties the device's caches by reading a buffer that none of them holds. Reading leaves no dirty lines,
// whose write-back the next kernel would pay for.
class CacheFlush {
public:
    CacheFlush(DeviceContext& driver, const Device& device)
        : bytes_(bytes_to_read(driver, device)),
          buffer_(patterned_buffer(driver, bytes_, 0)),
          kernel_(driver.kernel("pattern", "touch_pattern", "")),
          group_(group_size(driver, *kernel_)) {
        kernel_->set_all(buffer_, std::uint32_t{sector_bytes / sizeof(std::uint32_t)});
    }

    std::size_t bytes() const { return bytes_; }
    Operation launch() const {
        return op::Launch{kernel_.get(), bytes_ / sector_bytes / group_ * group_, group_};
    }

private:
    // The smallest part of a cache line that a GPU fetches.
    static constexpr std::size_t sector_bytes = 32;

    // An H100 claims 4 MiB of cache and has 50 MB, and other cards have 256 MiB that they do not mention.
    static std::size_t bytes_to_read(const DeviceContext& driver, const Device& device) {
        const auto claimed = static_cast<std::int64_t>(driver.limits().cache_bytes);
        const std::int64_t least = (device.kind == DeviceKind::cpu ? 64 : 512) * mebibyte;
        return static_cast<std::size_t>(
            std::min({std::max(2 * claimed, least), device.max_buffer_bytes, device.memory_bytes / 4}));
    }

    std::size_t bytes_;
    std::unique_ptr<Buffer> buffer_;
    std::unique_ptr<Kernel> kernel_;
    std::size_t group_;
};

}  // namespace tickproof::user
