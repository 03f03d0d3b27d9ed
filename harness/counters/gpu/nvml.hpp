#pragma once

#include <cstdint>
#include <optional>

#include "model/device.hpp"
#include "system/libraries.hpp"

namespace tickproof {

// One card, through NVIDIA's management library. Its header is not needed: every call used here takes a
// card's handle and plain numbers, and returns 0 on success.
class NvmlCard {
public:
    // Empty when the library does not know a card at the device's PCI address or UUID.
    static std::optional<NvmlCard> open(const SharedLibrary& nvml, const Device& device);

    // Calls `function(card, arguments..., &value)`.
    template <typename Value, typename... Arguments>
    std::optional<std::int64_t> get(const char* function, Arguments... arguments) const {
        Value value = 0;
        return call(function, arguments..., &value) == 0 ? std::optional(static_cast<std::int64_t>(value))
                                                         : std::nullopt;
    }

    // Gives NVML's status, or -1 when this version lacks the function.
    template <typename... Arguments>
    int call(const char* function, Arguments... arguments) const {
        auto* const entry = nvml_.find<int(void*, Arguments...)>(function);
        return entry != nullptr ? entry(card_, arguments...) : -1;
    }

private:
    NvmlCard(const SharedLibrary& nvml, void* card) : nvml_(nvml), card_(card) {}

    SharedLibrary nvml_;
    void* card_;
};

}  // namespace tickproof
