#pragma once

// Who uses an AMD or Intel GPU, by the kernel's accounts in /proc and /sys.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "counters/gpu/clients.hpp"

namespace tickproof {

// One opening of the card, however many descriptors and processes share it.
struct DrmClient {
    int process = 0;
    bool ours = false;
    std::map<std::string, std::int64_t> engine_ns;
    std::map<std::string, std::int64_t> engine_cycles;
};

struct DrmAccounts {
    std::int64_t time_ns = 0;
    std::optional<std::int64_t> total_cycles;   // the card's clock, where engines are accounted in its cycles
    std::map<std::int64_t, DrmClient> clients;  // by their ids
    int compute_processes = 0;                  // others with a ROCm queue, whose work no engine time shows
    bool partly_seen = false;
};

// Measures from its construction, and then from each call of since_last() to the next.
class DrmMeter {
public:
    DrmMeter(std::string pci_address, std::int64_t now_ns, std::filesystem::path root = "/");

    GpuUse since_last(std::int64_t now_ns);

private:
    std::string pci_address_;
    std::filesystem::path root_;
    DrmAccounts last_;
};

}  // namespace tickproof
