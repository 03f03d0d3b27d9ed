#include "device/backend.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

#include "device/cuda/backend.hpp"
#include "device/faults/faulty_context.hpp"
#include "device/opencl/backend.hpp"
#include "model/error.hpp"

namespace tickproof {
namespace {

class PageableBlock final : public HostBlock {
public:
    // Asking for all its pages at once takes half as long as a fault for each.
    explicit PageableBlock(std::size_t bytes) : bytes_(new std::byte[bytes]) {
        const auto page_bytes = static_cast<std::size_t>(getpagesize());
        if (void* begin = bytes_.get(); std::align(page_bytes, page_bytes, begin, bytes) != nullptr) {
            madvise(begin, bytes, MADV_POPULATE_WRITE);
        }
    }

    void* data() const override { return bytes_.get(); }

private:
    std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): a vector would write it all
};

std::shared_ptr<HostBlock> borrow(auto& blocks_by_size, std::size_t bytes, const auto& make) {
    const auto is_free = [](const auto& block) { return block.second.use_count() == 1; };
    const auto fitting = std::find_if(blocks_by_size.lower_bound(bytes), blocks_by_size.end(), is_free);
    if (fitting != blocks_by_size.end()) {
        return fitting->second;
    }
    std::erase_if(blocks_by_size, is_free);
    return blocks_by_size.emplace(bytes, make(bytes))->second;
}

}  // namespace

std::unique_ptr<HostBlock> pageable_block(std::size_t bytes) {
    return std::make_unique<PageableBlock>(bytes);
}

std::shared_ptr<HostBlock> DeviceContext::borrow_pinned(std::size_t bytes) {
    return borrow(pinned_by_size_, bytes, std::bind_front(&DeviceContext::pin, this));
}

std::shared_ptr<HostBlock> DeviceContext::borrow_pageable(std::size_t bytes) {
    return borrow(pageable_by_size_, bytes, pageable_block);
}

std::vector<Backend>& backends() {
    static std::vector<Backend> all{opencl_backend(), cuda::backend()};
    return all;
}

const Backend& backend_of(const std::string& api) {
    const auto found = api.empty() ? backends().begin() : std::ranges::find(backends(), api, &Backend::api);
    if (found == backends().end()) {
        throw Error("use the API " + api, "this program has no back end for it");
    }
    return *found;
}

std::unique_ptr<DeviceContext> open_context(const Device& device) {
    std::unique_ptr<DeviceContext> context = backend_of(device.api).open(device);
    const char* injected = std::getenv("TICKPROOF_INJECT");
    return injected == nullptr ? std::move(context)
                               : faults::with_faults(std::move(context), faults::parse_faults(injected));
}

}  // namespace tickproof
