#include "counters/perf/perf_calls.hpp"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace tickproof {
namespace {

// A descriptor for each event, thread and box can pass the usual soft limit of 1,024. The user's command
// inherits the limit, so it is raised only once half is used.
void keep_room_above(rlim_t descriptor) {
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && descriptor > files.rlim_cur / 2) {
        files.rlim_cur = std::min(files.rlim_max, 2 * files.rlim_cur);
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

class KernelPerfCalls final : public PerfCalls {
public:
    int open(const PerfAttributes& attributes, pid_t thread, int cpu, int group) override {
        AttributeWords writable =
            attribute_words(attributes);  // the kernel writes back the size that it expects
        const auto descriptor =
            syscall(SYS_perf_event_open, writable.data(), thread, cpu, group, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0) {
            return -errno;
        }
        keep_room_above(static_cast<rlim_t>(descriptor));
        return static_cast<int>(descriptor);
    }

    void enable(int leader) override { ioctl(leader, PERF_EVENT_IOC_ENABLE, 0); }

    std::int64_t read(int descriptor, std::span<std::uint64_t> words) override {
        const auto bytes = ::read(descriptor, words.data(), words.size_bytes());
        return bytes < 0 ? -errno : bytes;
    }

    void close(int descriptor) override { ::close(descriptor); }
};

}  // namespace

AttributeWords attribute_words(PerfAttributes attributes) {
    AttributeWords words{};
    attributes.size = sizeof words;
    const perf_event_attr& older = attributes;
    std::memcpy(words.data(), &older, std::min(sizeof older, sizeof words));
    words.back() = attributes.config3;
    return words;
}

PerfCalls& kernel_perf_calls() {
    static KernelPerfCalls calls;
    return calls;
}

}  // namespace tickproof
