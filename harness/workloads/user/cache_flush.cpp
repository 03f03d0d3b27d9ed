#include "workloads/user/cache_flush.hpp"

#include <algorithm>

#include "model/units.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::user {
namespace {

// The smallest part of a cache line that a GPU fetches.
constexpr std::size_t sector_bytes = 32;

// An H100 claims 4 MiB of cache and has 50 MB, and other cards have 256 MiB that they do not mention.
std::size_t flush_bytes(const Session& session, const Device& device) {
    const auto claimed =
        static_cast<std::int64_t>(session.device().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
    const std::int64_t least = (device.kind == DeviceKind::cpu ? 64 : 512) * mebibyte;
    const std::int64_t bytes =
        std::min({std::max(2 * claimed, least), device.max_buffer_bytes, device.memory_bytes / 4});
    return static_cast<std::size_t>(bytes);
}

}  // namespace

CacheFlush::CacheFlush(Session& session, const Device& device)
    : session_(session),
      bytes_(flush_bytes(session, device)),
      buffer_(patterned_buffer(session, bytes_, 0)),
      kernel_(session.kernel("pattern", "touch_pattern")),
      group_(group_size(session, kernel_)) {
    kernel_.setArg(0, buffer_);
    kernel_.setArg<cl_uint>(1, sector_bytes / sizeof(cl_uint));
}

void CacheFlush::run() {
    session_.queue().enqueueNDRangeKernel(kernel_, cl::NullRange, bytes_ / sector_bytes / group_ * group_,
                                          group_);
    session_.queue().finish();
}

}  // namespace tickproof::user
