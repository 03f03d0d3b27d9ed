#pragma once

#include <optional>

#include "model/device.hpp"
#include "system/libraries.hpp"

namespace tickproof {

// Empty where there is no NVML, or it does not know the card.
std::optional<CardState> read_card_state(const Device& device);
std::optional<CardState> read_card_state(const SharedLibrary& nvml, const Device& device);

}  // namespace tickproof
