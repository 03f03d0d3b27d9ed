#include "system/machine_checkup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "system/files.hpp"
#include "system/machine.hpp"
#include "system/shell.hpp"
#include "system/sysfs.hpp"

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

}  // namespace tickproof
