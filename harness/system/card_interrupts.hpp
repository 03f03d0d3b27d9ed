// A thread that shares a CPU with the card's interrupt handler stops whenever that runs. On an H100, a small
// pageable read then takes over twice as long, for as long as the scheduler leaves the thread there.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "system/affinity.hpp"

namespace tickproof {

// The CPUs that now take a PCI device's interrupts, the busiest first. A vector that never fired is left out.
// A driver may set up its vectors only while the device is open.
std::vector<int> interrupt_cpus(const std::string& pci_address, const std::filesystem::path& root = "/");

// Keeps this process's threads off some of the CPUs that it began with.
class CpuAvoidance {
public:
    explicit CpuAvoidance(std::size_t fewest_left = fewest_worker_cpus) : fewest_left_(fewest_left) {}

    const std::vector<int>& all_cpus() const { return all_; }

    // Gives up these CPUs, in order, while more than the fewest are left, and takes back any others. A thread
    // that was given CPUs of its own keeps them.
    void avoid(std::span<const int> cpus);

private:
    std::size_t fewest_left_;
    std::vector<int> all_ = allowed_cpus();
    std::vector<int> used_ = all_;
};

}  // namespace tickproof
