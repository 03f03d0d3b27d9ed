#include "lab/on_failure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "lab/store/device_lock.hpp"
#include "lab/store/host_names.hpp"
#include "model/units.hpp"
#include "system/child_process.hpp"
#include "system/shell.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

enum class AlertReason { night, refused, unfinished, silent };
constexpr std::array<std::string_view, 4> spellings(AlertReason /*tag*/) {
    return {"night", "refused", "unfinished", "silent"};
}

using AlertClock = std::chrono::steady_clock;

std::chrono::milliseconds time_until(AlertClock::time_point limit) {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(limit - AlertClock::now()), {});
}

// Unlike a pipe it cannot block on a command that does not read, and unlike a file it needs no disk.
Descriptor input_holding(const std::string& text) {
    Descriptor input(memfd_create("verdict", MFD_CLOEXEC));
    if (!input.valid() || !write_all(input.get(), text) || lseek(input.get(), 0, SEEK_SET) != 0) {
        throw Error("give the verdict to the on_failure command", last_error(),
                    "Raise the limits on open files and on file size.");
    }
    return input;
}

// Its first bytes. Waiting for the pipe's end, and not the command's, lets a mailer that it left in the
// background finish.
std::string output_until(const Descriptor& reader, AlertClock::time_point limit) {
    constexpr std::size_t kept_bytes = 4 * kibibyte;
    std::string output;
    std::array<char, kept_bytes> chunk{};
    while (AlertClock::now() < limit) {
        pollfd watched{.fd = reader.get(), .events = POLLIN};
        if (poll(&watched, 1, static_cast<int>(time_until(limit).count())) > 0) {
            const ssize_t got = ::read(reader.get(), chunk.data(), chunk.size());
            if (got <= 0) {
                break;
            }
            output.append(chunk.data(), std::min(static_cast<std::size_t>(got), kept_bytes - output.size()));
        }
    }
    return output.substr(0, output.find_last_not_of('\n') + 1);
}

// Throws Error when it fails.
void run_failure_command(const FailureCommand& command, AlertReason reason, const std::string& host,
                         const StoreStatus& status, const Log& log) {
    const Descriptor input =
        input_holding(status_text(status, {{"reason", std::string(name_of(reason))}, {"host", host}}));
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Error("start the on_failure command", last_error(), "Raise the limit on open files.");
    }
    const Descriptor reader(ends[0]);
    Descriptor writer(ends[1]);
    const auto limit = AlertClock::now() + std::chrono::ceil<std::chrono::milliseconds>(
                                               std::chrono::duration<double>(command.deadline_s));
    ChildProcess child(
        {.arguments = {"/bin/sh", "-c",
                       fmt::format("cd {} || exit; {}", shell_word(command.folder), command.line)},
         .environment = {{"TICKPROOF_RESULT", std::string(name_of(status.result))}},
         .descriptors = {
             {STDIN_FILENO, input.get()}, {STDOUT_FILENO, writer.get()}, {STDERR_FILENO, writer.get()}}});
    writer = Descriptor();
    if (const std::string output = output_until(reader, limit); !output.empty()) {
        log("the on_failure command printed: " + output);
    }
    const std::optional<Ending> ending = child.wait_for(time_until(limit));
    if (!ending) {
        throw Error("finish the on_failure command",
                    fmt::format("it was killed after {} s", show_number(command.deadline_s)),
                    "The verdict stands. Make the command quicker, or raise `on_failure_deadline`.");
    }
    if (!ending->succeeded()) {
        throw Error("finish the on_failure command", "it " + ending->describe(),
                    "The verdict stands, but nobody may have been told of it. Check the command.");
    }
}

// The status with only those machines' devices, of which there may be none.
StoreStatus of_machines(StoreStatus status, const std::set<std::string>& hosts, std::string headline) {
    std::erase_if(status.devices,
                  [&](const DeviceStatus& device) { return !hosts.contains(device.key.host); });
    for (DeviceStatus& device : status.devices) {
        // An older failure has had its own alert, and the machine may have been repaired since.
        if (device.overdue) {
            device.result = DeviceResult::silent;
            device.failures.clear();
        }
    }
    const bool failed = std::ranges::count(status.devices, DeviceResult::fail, &DeviceStatus::result) > 0;
    status.result = failed ? Result::fail : Result::inconclusive;
    status.headline = std::move(headline);
    return status;
}

// A night that is still running holds its devices.
bool was_abandoned(const DeviceState& state, const std::string& wanted) {
    if (!state.unfinished || state.retired || !nightly::is_wanted(state.device, wanted)) {
        return false;
    }
    try {
        const DeviceLock unused_by_others(state.key);
        return true;
    } catch (const Error&) {
        return false;
    }
}

void alert_if_configured(const FailureCommand& command, const Log& log, const std::function<void()>& alert) {
    if (!command.line.empty()) {
        try_to_write(log, alert);
    }
}

}  // namespace

void alert_on_night(const FailureCommand& command, const nightly::NightContext& context,
                    const std::string& host, const nightly::MachineNight& night, std::time_t began) {
    if (night.verdict.result == Result::pass) {
        return;
    }
    alert_if_configured(command, context.log, [&] {
        StoreStatus status{night.verdict.result, night.verdict.headline, context.store.root()};
        for (const auto& [lab_device, verdict, nights] : night.devices) {
            status.devices.push_back(device_status(context.store, lab_device.key, lab_device.device, verdict,
                                                   nights.empty() ? "" : nights.back()));
            status.devices.back().started = utc_text(began);
        }
        std::ranges::stable_sort(status.devices, {}, &DeviceStatus::result);
        run_failure_command(command, night.refusal ? AlertReason::refused : AlertReason::night, host, status,
                            context.log);
    });
}

void alert_on_refusal(const FailureCommand& command, const std::string& store, const Error& error,
                      const Log& log) {
    alert_if_configured(command, log, [&] {
        const StoreStatus status{Result::inconclusive, "No verdict: " + error.in_full(),
                                 store.empty() ? "" : std::filesystem::absolute(store).string()};
        run_failure_command(command, AlertReason::refused, this_host(), status, log);
    });
}

void alert_on_unfinished_night(const Config& config, const nightly::NightContext& context,
                               const std::string& host) {
    alert_if_configured(config.on_failure, context.log, [&] {
        if (std::ranges::any_of(context.known_devices(host), [&](const DeviceState& state) {
                return was_abandoned(state, config.device.device);
            })) {
            const StoreStatus status = of_machines(
                read_store_status(context.store, expectation_of(config.fleet), std::time(nullptr)), {host},
                fmt::format("The last night on {} never ended: it hung, was killed or could not be stored.",
                            host));
            run_failure_command(config.on_failure, AlertReason::unfinished, host, status, context.log);
        }
    });
}

void alert_on_silent_machines(const Config& config, const FleetExpectation& expectation, const Log& log) {
    alert_if_configured(config.on_failure, log, [&] {
        const StoreStatus status =
            read_store_status(LabStore::open(config.store), expectation, std::time(nullptr));
        std::set<std::string> hosts;
        for (const DeviceStatus& device : status.devices) {
            if (device.overdue) {
                hosts.insert(device.key.host);
            }
        }
        if (!hosts.empty()) {
            const std::string headline =
                fmt::format("No complete night arrived from {}.", name_a_few({hosts.begin(), hosts.end()}));
            run_failure_command(config.on_failure, AlertReason::silent, this_host(),
                                of_machines(status, hosts, headline), log);
        }
    });
}

}  // namespace tickproof
