#include "system/affinity.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>

#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// The most that Linux can be built for; one cpu_set_t is too small for such a kernel.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

}  // namespace

bool confine_to(const std::vector<int>& cpus, pid_t thread) {
    CpuMask mask{};
    for (const int cpu : cpus) {
        CPU_SET_S(cpu, sizeof mask, mask.data());
    }
    return sched_setaffinity(thread, sizeof mask, mask.data()) == 0;
}

std::vector<pid_t> own_threads(const std::filesystem::path& root) {
    std::vector<pid_t> threads;
    for (const std::filesystem::path& task : sysfs::entries(root / "proc/self/task")) {
        threads.push_back(std::stoi(task.filename()));
    }
    return threads.empty() ? std::vector{gettid()} : threads;
}

std::vector<int> allowed_cpus(pid_t thread) {
    CpuMask mask{};
    sched_getaffinity(thread, sizeof mask, mask.data());
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    std::vector<int> cpus;
    for (int cpu = 0; cpus.size() < count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

CpuPin::CpuPin(int cpu) : former_(allowed_cpus()), held_(confine_to({cpu}) && sched_getcpu() == cpu) {}

CpuPin::~CpuPin() {
    confine_to(former_);
}

}  // namespace tickproof
