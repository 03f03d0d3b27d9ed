// An old NVML, with two cards: one known by its PCI address, which idles, and one by its UUID, which is hot.

#include <array>
#include <string_view>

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
int nvmlDeviceGetCurrentClocksThrottleReasons(Card* card, unsigned long long* reasons) {
    *reasons = card->reasons;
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
}
