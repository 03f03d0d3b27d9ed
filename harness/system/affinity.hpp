#pragma once

#include <vector>

namespace tickproof {

// The CPUs on which the calling thread may run, in ascending order.
std::vector<int> allowed_cpus();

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
