// Preloaded, it lends a machine a core PMU: every hardware event that is opened counts page faults instead.

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <array>
#include <cstdarg>

extern "C" long syscall(long number, ...) {
    static auto* const next = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
    std::va_list list;
    va_start(list, number);
    void* first = va_arg(list, void*);
    std::array<long, 5> rest{};
    for (long& argument : rest) {
        argument = va_arg(list, long);
    }
    va_end(list);

    if (auto* const attributes = static_cast<perf_event_attr*>(first);
        number == SYS_perf_event_open &&
        (attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_RAW)) {
        attributes->type = PERF_TYPE_SOFTWARE;
        attributes->config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    return next(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
