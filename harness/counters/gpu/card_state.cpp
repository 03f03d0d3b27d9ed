#include "counters/gpu/card_state.hpp"

#include <array>

#include "counters/gpu/nvml.hpp"

namespace tickproof {
namespace {

// The other counter starts again whenever the driver unloads, which without persistence mode is after each
// worker.
constexpr int nvml_lifetime_counter = 1;
constexpr int nvml_corrected = 0;
constexpr int nvml_uncorrected = 1;

std::optional<std::int64_t> retired_pages(const NvmlCard& card) {
    constexpr int list_too_short = 7;  // which is how the count of a list that is not empty comes back
    std::int64_t pages = 0;
    for (const int cause : {nvml_corrected, nvml_uncorrected}) {
        unsigned count = 0;
        unsigned long long no_room = 0;
        if (const int status = card.call("nvmlDeviceGetRetiredPages", cause, &count, &no_room);
            status != 0 && status != list_too_short) {
            return std::nullopt;
        }
        pages += count;
    }
    return pages;
}

bool is_confidential(const SharedLibrary& nvml) {
    std::array<unsigned, 3> state{};  // the environment, the feature and the developer tools' mode
    auto* const query = nvml.find<int(unsigned*)>("nvmlSystemGetConfComputeState");
    return query != nullptr && query(state.data()) == 0 && state[1] != 0;
}

}  // namespace

std::optional<CardState> read_card_state(const SharedLibrary& nvml, const Device& device) {
    const std::optional<NvmlCard> card = NvmlCard::open(nvml, device);
    if (!card) {
        return std::nullopt;
    }
    const auto errors = [&](int kind) {
        return card->get<unsigned long long>("nvmlDeviceGetTotalEccErrors", kind, nvml_lifetime_counter);
    };
    CardState state{
        .corrected_errors = errors(nvml_corrected),
        .uncorrected_errors = errors(nvml_uncorrected),
        .retired_pages = retired_pages(*card),
        .repair_pending = card->get<int>("nvmlDeviceGetRetiredPagesPendingStatus").value_or(0) != 0,
        .confidential = is_confidential(nvml)};
    std::array<unsigned, 4> rows{};
    auto& [for_corrected, for_uncorrected, pending, failed] = rows;
    if (card->call("nvmlDeviceGetRemappedRows", &for_corrected, &for_uncorrected, &pending, &failed) == 0) {
        state.remapped_rows = for_corrected + for_uncorrected;
        state.repair_pending = state.repair_pending || pending != 0;
        state.repair_failed = failed != 0;
    }
    unsigned mig_now = 0;
    unsigned mig_after_reset = 0;
    state.mig = card->call("nvmlDeviceGetMigMode", &mig_now, &mig_after_reset) == 0 && mig_now != 0;
    return state;
}

std::optional<CardState> read_card_state(const Device& device) {
    try {
        return read_card_state(SharedLibrary("libnvidia-ml.so.1"), device);
    } catch (const Unsupported&) {
        return std::nullopt;
    }
}

}  // namespace tickproof
