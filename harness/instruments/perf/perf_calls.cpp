#include "instruments/perf/perf_calls.hpp"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tickproof {
namespace {

class KernelPerfCalls final : public PerfCalls {
public:
    // A descriptor for each event, thread and box soon passes the usual soft limit of 1,024.
    KernelPerfCalls() {
        rlimit files{};
        getrlimit(RLIMIT_NOFILE, &files);
        constexpr rlim_t ample = 65'536;
        files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, ample));
        setrlimit(RLIMIT_NOFILE, &files);
    }

    int open(const perf_event_attr& attributes, pid_t thread, int cpu, int group) override {
        perf_event_attr writable = attributes;  // the kernel writes back the size that it expects
        const auto descriptor =
            syscall(SYS_perf_event_open, &writable, thread, cpu, group, PERF_FLAG_FD_CLOEXEC);
        return descriptor < 0 ? -errno : static_cast<int>(descriptor);
    }

    void enable(int leader) override { ioctl(leader, PERF_EVENT_IOC_ENABLE, 0); }

    std::int64_t read(int descriptor, std::span<std::uint64_t> words) override {
        const auto bytes = ::read(descriptor, words.data(), words.size_bytes());
        return bytes < 0 ? -errno : bytes;
    }

    void close(int descriptor) override { ::close(descriptor); }
};

}  // namespace

PerfCalls& kernel_perf_calls() {
    static KernelPerfCalls calls;
    return calls;
}

}  // namespace tickproof
