#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "model/trial.hpp"

namespace tickproof {

// amdgpu's binary gpu_metrics table, in versions 1.1 to 1.9, which are those of discrete cards.
class AmdgpuMetrics {
public:
    // The firmware's ticks so far, and how many of them PROCHOT, the power limit, and the heat of the socket,
    // the regulators and the HBM each held the card back.
    using Residencies = std::array<std::optional<std::uint64_t>, 6>;

    AmdgpuMetrics(std::filesystem::path table, std::filesystem::path hotspot_limit)
        : table_(std::move(table)), hotspot_limit_(std::move(hotspot_limit)) {}

    // Sets the energy and the throttling, where the table has them. It allocates nothing.
    void read(Telemetry& reading);

private:
    std::optional<unsigned> throttles_since_last(const Residencies& now);

    std::filesystem::path table_;
    std::filesystem::path hotspot_limit_;
    Residencies last_;
    std::optional<unsigned> last_throttles_;
};

}  // namespace tickproof
