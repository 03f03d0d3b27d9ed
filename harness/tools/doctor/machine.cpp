#include "system/machine.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "counters/counters.hpp"
#include "counters/host_clocks.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "system/shell.hpp"
#include "system/sysfs.hpp"
#include "tools/doctor/machine.hpp"

namespace tickproof {
namespace {

// Each read of these crosses a bus, or moves only with the scheduler's tick.
constexpr std::array<std::string_view, 4> poor_clocksources{"hpet", "acpi_pm", "jiffies", "refined-jiffies"};

std::string advise_on_setting(const std::string& key, const std::string& value) {
    if (key == "governor" && value != "performance") {
        return fmt::format(
            "The CPU's speed follows its load; for steadier timings run "
            "`echo performance | {} /sys/devices/system/cpu/cpufreq/policy*/scaling_governor`.",
            as_root("tee"));
    }
    if (key == "clocksource" && std::ranges::count(poor_clocksources, value) > 0) {
        return fmt::format(
            "It is slow or coarse; see why the kernel chose it with `{} | grep -iE 'tsc|clocksource'`.",
            as_root("dmesg"));
    }
    return {};
}

std::vector<std::filesystem::path> gpu_device_files(const std::filesystem::path& root) {
    std::vector<std::filesystem::path> files{root / "dev/nvidiactl", root / "dev/nvidia-uvm",
                                             root / "dev/kfd"};
    for (const auto& file : sysfs::entries(root / "dev/dri")) {
        if (file.filename().string().starts_with("renderD")) {
            files.push_back(file);
        }
    }
    return files;
}

}  // namespace

Checkup check_machine(const std::filesystem::path& root) {
    Checkup checkup;
    for (const auto& [key, value] : describe_machine(root)) {
        checkup.push_back({"machine", fmt::format("{}: {}", key, value), advise_on_setting(key, value)});
    }
    for (const auto& file : gpu_device_files(root)) {
        if (present(file) && access(file.c_str(), R_OK | W_OK) != 0) {
            checkup.push_back({"machine", fmt::format("This user may not open {}.", file.string()),
                               fmt::format("Run `{} -aG \"$(stat -c %G {})\" \"$USER\"` and log in again.",
                                           as_root("usermod"), shell_word(file.string()))});
        }
    }
    return checkup;
}

namespace {

// The best of a few bursts, since any one may be interrupted.
double quickest_read_ns(const HostClock& clock) {
    constexpr int bursts = 8;
    constexpr std::int64_t reads = 256;
    std::int64_t quickest_ns = second;
    for (int burst = 0; burst < bursts; ++burst) {
        quickest_ns = std::min(quickest_ns, read_burst(clock, reads).elapsed_ns);
    }
    return static_cast<double>(quickest_ns) / reads;
}

std::string state_of(const Count& count) {
    if (count.obstacle) {
        return fmt::format("not counted ({}). {}", name_of(*count.obstacle), count.reason);
    }
    return count.scope == Scope::user ? "counted in user space only." : "counted.";
}

}  // namespace

Checkup check_host_clocks() {
    Checkup checkup;
    for (const HostClock& clock : host_clocks()) {
        std::string text = fmt::format("{}: a read costs {}", clock.name, show_time(quickest_read_ns(clock)));
        if (clock.claimed_tick_ns) {
            text += "; it claims a tick of " + show_time(static_cast<double>(*clock.claimed_tick_ns));
        }
        checkup.push_back({"clocks", text + "."});
    }
    return checkup;
}

Checkup check_counters(const CounterHost& host) {
    Events tried = default_events();
    tried.insert(tried.end(), default_system_events().begin(), default_system_events().end());
    tried.insert(tried.end(), {"msr/tsc/", "fp-operations"});
    const auto counters = open_counters(tried, {}, host);
    Trial trial;
    counters->start();
    counters->stop(trial);
    // Events in one state share a line.
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> events_by_state;
    for (const Count& count : trial.counts) {
        Events& events = events_by_state[{state_of(count), count.remedy}];
        if (events.empty() || events.back() != count.event) {
            events.push_back(count.event);
        }
    }
    Checkup checkup;
    for (const auto& [state, events] : events_by_state) {
        checkup.push_back(
            {"counters", fmt::format("{}: {}", fmt::join(events, ", "), state.first), state.second});
    }
    return checkup;
}

}  // namespace tickproof
