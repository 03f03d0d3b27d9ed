// An old NVML, with two cards: one known by its PCI address, which idles, and one by its UUID, which is hot.

#include <array>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>

#include "support/stand_in/settings.hpp"

namespace {

struct Card {
    unsigned clock_mhz;
    unsigned long long reasons;
};
std::array<Card, 2> cards{{{1980, 0x1 | 0x2}, {1200, 0x20 | 0x4}}};

int find(std::string_view key, std::string_view wanted, Card& card, Card** found) {
    *found = &card;
    return key == wanted ? 0 : 6;
}

std::optional<std::array<unsigned long long, 2>> next_error_counts() {
    const std::string path = stand_in_setting("ECC");
    std::stringstream lines;
    lines << std::ifstream(path).rdbuf();
    std::array<unsigned long long, 2> counts{};
    if (!(lines >> counts[0] >> counts[1])) {
        return std::nullopt;
    }
    std::ofstream(path) << lines.rdbuf();
    return counts;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
    return 0;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, Card** card) {
    return find(address, "0000:3b:00.0", cards[0], card);
}
int nvmlDeviceGetHandleByUUID(const char* uuid, Card** card) {
    return find(uuid, "GPU-1234", cards[1], card);
}
int nvmlDeviceGetClockInfo(Card* card, int domain, unsigned* mhz) {
    *mhz = domain == 1 ? card->clock_mhz : 0;
    return 0;
}
// STAND_IN_THROTTLE holds further reasons.
int nvmlDeviceGetCurrentClocksThrottleReasons(Card* card, unsigned long long* reasons) {
    *reasons = card->reasons | stand_in_number("THROTTLE");
    return 0;
}
int nvmlDeviceGetComputeRunningProcesses_v3(Card* card, unsigned* count, void* /*list*/) {
    *count = card == cards.data() ? 1 : 3;
    return 7;  // the list is too short
}
int nvmlDeviceGetPowerUsage(Card* /*card*/, unsigned* milliwatts) {
    *milliwatts = 250'000;
    return 0;
}
int nvmlDeviceGetTotalEnergyConsumption(Card* /*card*/, unsigned long long* /*millijoules*/) {
    return 3;  // not supported
}
// STAND_IN_ECC names a file of lines "CORRECTED UNCORRECTED", of which each process reads the next.
int nvmlDeviceGetTotalEccErrors(Card* /*card*/, int kind, int counter, unsigned long long* errors) {
    static const std::optional<std::array<unsigned long long, 2>> counts = next_error_counts();
    *errors = counts && counter == 1 ? counts->at(kind) : 0;
    return counts ? 0 : 3;
}
int nvmlDeviceGetRemappedRows(Card* /*card*/, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
    *corrected = 2;
    *uncorrected = 1;
    *pending = stand_in_number("REMAP_PENDING");
    *failed = 0;
    return 0;
}
int nvmlDeviceGetMigMode(Card* /*card*/, unsigned* now, unsigned* after_reset) {
    *now = *after_reset = stand_in_number("MIG");
    return 0;
}
int nvmlSystemGetConfComputeState(unsigned* state) {
    state[1] = stand_in_number("CONFIDENTIAL");
    return 0;
}
}
