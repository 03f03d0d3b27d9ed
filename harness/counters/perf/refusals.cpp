#include "counters/perf/refusals.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "counters/perf/cpu_model.hpp"
#include "counters/perf/pmus.hpp"
#include "system/shell.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

Refusal forbidden(const Encoding& encoding, const std::filesystem::path& root) {
    // The highest perf_event_paranoid at which a user may count a whole CPU, or a program's kernel time.
    const int allowing = encoding.cpu ? 0 : 1;
    const auto paranoid = sysfs::number(root / "proc/sys/kernel/perf_event_paranoid");
    if (paranoid > allowing) {
        return {Obstacle::permission,
                fmt::format("This user may not count it while perf_event_paranoid is {}.", *paranoid),
                fmt::format("Run `{} kernel.perf_event_paranoid={}`; a container also needs "
                            "`--cap-add PERFMON`.",
                            as_root("sysctl"), allowing)};
    }
    return {Obstacle::permission, "A container or a security policy forbids perf_event_open.",
            "Start the container with `--cap-add PERFMON`, or allow the call in the policy."};
}

}  // namespace

bool is_forbidden(int error) {
    return error == EACCES || error == EPERM;
}

Refusal explain_open_error(int error, const Encoding& encoding, const std::string& event,
                           const std::filesystem::path& root) {
    if (is_forbidden(error)) {
        return forbidden(encoding, root);
    }
    switch (error) {
        case ENOSYS:
            return {Obstacle::library, "This kernel or sandbox has no perf_event_open.",
                    "Run outside the sandbox, on a kernel built with CONFIG_PERF_EVENTS."};
        case E2BIG:
            return {Obstacle::library, "This kernel does not take the field config3.",
                    "Use Linux 6.3 or later."};
        case EMFILE:
            return {Obstacle::permission, "The process may open no more files.",
                    "Raise the hard limit that `ulimit -Hn` shows, or count fewer events."};
        case EBUSY:
            return {Obstacle::hardware, "Another program holds the PMU for itself.",
                    "Stop the other profiler."};
        case ENOENT:
        case ENODEV:
        case EOPNOTSUPP:
            if (pmus_called(read_pmus(root), encoding.pmu).empty()) {
                return missing_core_pmu(root);
            }
            return no_such_event();
        default:
            return {Obstacle::hardware, fmt::format("The kernel refused it: {}.", std::strerror(error)),
                    fmt::format("See what `perf stat -v -e {} true` says.", shell_word(event))};
    }
}

Refusal missing_core_pmu(const std::filesystem::path& root) {
    return {Obstacle::hardware, "Linux shows no hardware counter (PMU) for it.",
            fmt::format("Use bare metal{}, or give the virtual machine a PMU (QEMU: `-cpu host,pmu=on`).",
                        cpu_model(root).arm ? " whose ACPI tables or device tree describe the PMU" : "")};
}

Refusal missing_system_pmu(const std::string& what, const std::filesystem::path& root) {
    return {
        Obstacle::hardware, fmt::format("The kernel shows no {}.", what),
        cpu_model(root).arm
            ? "On Arm each maker has its own PMUs, which need bare metal and their module, such as arm-cmn; "
              "`tickproof list` shows this machine's events."
            : "Use bare metal that has it, with the module loaded: intel-uncore, amd-uncore or rapl."};
}

Refusal event_of_another_cpu() {
    return {Obstacle::hardware, "The event belongs to a CPU or PMU that this machine lacks.",
            "Use this CPU's name for it; `perf list` shows them."};
}

std::string raw_core_form(const std::filesystem::path& root) {
    return cpu_model(root).arm ? "cpu/event=N/" : "cpu/event=N,umask=N/";
}

Refusal ran_on_other_cores(const std::string& pmu, const OtherCores& cores) {
    return {Obstacle::hardware,
            cores.asked ? fmt::format("Work ran on the cores of {}, where this event is not counted.", pmu)
                        : fmt::format("The work ran on the cores of {}, and the counter never did.", pmu),
            fmt::format("Keep it on the cores that count it, with `taskset -c {}`.", cores.counting_cpus)};
}

Refusal no_such_event() {
    return {Obstacle::hardware, "This CPU's PMU has no such event.",
            "Choose another event; `tickproof list` shows the names."};
}

Refusal never_scheduled() {
    return {Obstacle::hardware, "The counter was never given a place on the PMU.",
            fmt::format("Stop other profilers, or free a counter with `{} kernel.nmi_watchdog=0`.",
                        as_root("sysctl"))};
}

}  // namespace tickproof
