#include "device/backend.hpp"

#include <cstdlib>

#include "device/faults/faulty_context.hpp"
#include "device/opencl/backend.hpp"
#include "model/error.hpp"

namespace tickproof {

std::vector<Backend>& backends() {
    static std::vector<Backend> all{opencl_backend()};
    return all;
}

const Backend& backend_of(const Device& device) {
    const auto found = std::ranges::find(backends(), device.api, &Backend::api);
    if (found == backends().end()) {
        throw Error("open " + device.name, "this program has no back end for " + device.api);
    }
    return *found;
}

std::unique_ptr<DeviceContext> open_context(const Device& device) {
    std::unique_ptr<DeviceContext> context = backend_of(device).open(device);
    const char* injected = std::getenv("TICKPROOF_INJECT");
    return injected == nullptr ? std::move(context)
                               : faults::with_faults(std::move(context), faults::parse_faults(injected));
}

}  // namespace tickproof
