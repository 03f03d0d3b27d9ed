#include "instruments/perf_counter.hpp"

#include <fmt/format.h>
#include <perfmon/pfmlib_perf_event.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "model/trial.hpp"
#include "system/shell.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// The highest perf_event_paranoid at which a user may count a program's time in the kernel.
constexpr int paranoid_allowing_kernel = 1;

Count uncounted(Count count, Obstacle obstacle, std::string reason, std::string remedy) {
    count.obstacle = obstacle;
    count.reason = std::move(reason);
    count.remedy = std::move(remedy);
    return count;
}

pfm_err_t encode_event(const std::string& event, perf_event_attr& attributes) {
    static const pfm_err_t initialised = pfm_initialize();
    if (initialised != PFM_SUCCESS) {
        return initialised;
    }
    pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
    // Without the prefix, a CPU's own event of the same name would win.
    return pfm_get_os_event_encoding(("perf::" + event).c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                     &request);
}

bool is_software_event(const perf_event_attr& attributes, std::uint64_t config) {
    return attributes.type == PERF_TYPE_SOFTWARE && attributes.config == config;
}

// Limited to user scope, these open without complaint and always read zero.
bool happens_only_in_kernel(const perf_event_attr& attributes) {
    return is_software_event(attributes, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software_event(attributes, PERF_COUNT_SW_CPU_MIGRATIONS);
}

bool is_forbidden(int error) {
    return error == EACCES || error == EPERM;
}

Count forbidden_count(const Count& count, const std::filesystem::path& root) {
    const auto paranoid = sysfs::number(root / "proc/sys/kernel/perf_event_paranoid");
    if (paranoid > paranoid_allowing_kernel) {
        return uncounted(
            count, Obstacle::permission,
            fmt::format("This user may not count it while perf_event_paranoid is {}.", *paranoid),
            fmt::format("Run `{} kernel.perf_event_paranoid={}`; a container also needs "
                        "`--cap-add PERFMON`.",
                        as_root("sysctl"), paranoid_allowing_kernel));
    }
    return uncounted(count, Obstacle::permission, "A container or a security policy forbids perf_event_open.",
                     "Start the container with `--cap-add PERFMON`, or allow the call in the policy.");
}

Count refused_count(const Count& count, int error, const std::filesystem::path& root) {
    if (is_forbidden(error)) {
        return forbidden_count(count, root);
    }
    switch (error) {
        case ENOSYS:
            return uncounted(count, Obstacle::library, "This kernel or sandbox has no perf_event_open.",
                             "Run outside the sandbox, on a kernel built with CONFIG_PERF_EVENTS.");
        case EMFILE:
            return uncounted(count, Obstacle::permission, "The process may open no more files.",
                             "Raise the limit with `ulimit -n 4096`.");
        case EBUSY:
            return uncounted(count, Obstacle::hardware, "Another program holds the PMU for itself.",
                             "Stop the other profiler.");
        case ENOENT:
        case ENODEV:
        case EOPNOTSUPP:
            return uncounted(count, Obstacle::hardware, "The kernel shows no PMU that counts it.",
                             "Use bare metal, or give the virtual machine a PMU (QEMU: `-cpu host,pmu=on`).");
        default:
            return uncounted(
                count, Obstacle::hardware, fmt::format("The kernel refused it: {}.", std::strerror(error)),
                fmt::format("See what `perf stat -v -e {} true` says.", shell_word(count.event)));
    }
}

}  // namespace

PerfCounter::PerfCounter(const std::string& event, PerfCalls& calls, const std::filesystem::path& root)
    : calls_(calls), blank_{.event = event} {
    perf_event_attr attributes{};
    if (const pfm_err_t status = encode_event(event, attributes); status != PFM_SUCCESS) {
        blank_ = uncounted(blank_, Obstacle::library,
                           fmt::format("libpfm4 cannot encode it: {}.", pfm_strerror(status)),
                           "Check the name, and run `unset LIBPFM_FORCE_PMU LIBPFM_DISABLED_PMUS`.");
        return;
    }
    attributes.size = sizeof attributes;
    attributes.inherit = 1;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

    constexpr pid_t this_thread = 0;
    constexpr int any_cpu = -1;
    constexpr int no_group = -1;
    descriptor_ = calls_.open(attributes, this_thread, any_cpu, no_group);
    if (is_forbidden(-descriptor_) && !happens_only_in_kernel(attributes)) {
        attributes.exclude_kernel = 1;
        descriptor_ = calls_.open(attributes, this_thread, any_cpu, no_group);
        // The task clock runs on in the kernel whatever is excluded.
        if (descriptor_ >= 0 && !is_software_event(attributes, PERF_COUNT_SW_TASK_CLOCK)) {
            blank_.scope = Scope::user;
        }
    }
    if (descriptor_ < 0) {
        blank_ = refused_count(blank_, -descriptor_, root);
    }
}

PerfCounter::~PerfCounter() {
    if (descriptor_ >= 0) {
        calls_.close(descriptor_);
    }
}

std::optional<PerfCounter::Totals> PerfCounter::read() const {
    std::array<std::uint64_t, 3> words{};
    if (descriptor_ < 0 || calls_.read(descriptor_, words) != static_cast<std::int64_t>(sizeof words)) {
        return std::nullopt;
    }
    return Totals{.value = words[0], .enabled_ns = words[1], .running_ns = words[2]};
}

Count PerfCounter::between(const std::optional<Totals>& before, const std::optional<Totals>& after) const {
    if (descriptor_ < 0) {
        return blank_;
    }
    if (!before || !after) {
        return uncounted(blank_, Obstacle::hardware, "The counter opened, but could not be read.",
                         "Stop other profilers.");
    }
    Count count = blank_;
    count.enabled_ns = elapsed(before->enabled_ns, after->enabled_ns);
    count.running_ns = elapsed(before->running_ns, after->running_ns);
    if (count.running_ns <= 0) {
        return uncounted(
            count, Obstacle::hardware, "The counter was never given a place on the PMU.",
            fmt::format("Stop other profilers, or free a counter with `{} kernel.nmi_watchdog=0`.",
                        as_root("sysctl")));
    }
    count.raw = elapsed(before->value, after->value);
    return count;
}

}  // namespace tickproof
