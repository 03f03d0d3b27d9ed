#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace tickproof {

// The CPUs on which a thread may run, in ascending order. Thread 0 is the caller.
std::vector<int> allowed_cpus(pid_t thread = 0);
bool confine_to(const std::vector<int>& cpus, pid_t thread = 0);

std::vector<pid_t> own_threads(const std::filesystem::path& root = "/");

// Keeps the calling thread on one CPU, and gives it back its former ones at the end of the scope.
class CpuPin {
public:
    explicit CpuPin(int cpu);
    ~CpuPin();
    CpuPin(const CpuPin&) = delete;
    CpuPin& operator=(const CpuPin&) = delete;

    // False when the kernel refused, or agreed without moving the thread.
    bool held() const { return held_; }

private:
    std::vector<int> former_;
    bool held_;
};

}  // namespace tickproof
