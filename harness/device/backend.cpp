#include "device/backend.hpp"

#include <cstdlib>

#include "device/cuda/backend.hpp"
#include "device/faults/faulty_context.hpp"
#include "device/opencl/backend.hpp"
#include "model/error.hpp"

namespace tickproof {

std::shared_ptr<PinnedMemory> DeviceContext::borrow_pinned(std::size_t bytes) {
    const auto is_free = [](const auto& block) { return block.second.use_count() == 1; };
    const auto fitting = std::find_if(pinned_by_size_.lower_bound(bytes), pinned_by_size_.end(), is_free);
    if (fitting != pinned_by_size_.end()) {
        return fitting->second;
    }
    std::erase_if(pinned_by_size_, is_free);
    return pinned_by_size_.emplace(bytes, pin(bytes))->second;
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
