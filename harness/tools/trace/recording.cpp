#include "tools/trace/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "device/cuda/toolkit.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runner/driver_variables.hpp"
#include "runner/measure.hpp"
#include "runner/measurement.hpp"
#include "runner/worker_process.hpp"
#include "runs/run_folder.hpp"
#include "system/data_folder.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/shell.hpp"
#include "system/time.hpp"
#include "tools/trace/timer.hpp"

namespace tickproof::trace {
namespace {

constexpr int calibration_processes = 3;  // the fewest that give an interval worth stating

std::filesystem::path layer_file() {
    return data_folder() / "libtickproof_trace_layer.so";
}

std::filesystem::path injection_file() {
    return data_folder() / "libtickproof_trace_injection.so";
}

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

volatile std::sig_atomic_t traced_process = 0;
volatile std::sig_atomic_t asked_to_stop = 0;  // the command may handle that, and end well

void relay_signal(int number, siginfo_t* origin, void* /*context*/) {
    if (number != SIGUSR1 && number != SIGUSR2) {
        asked_to_stop = 1;
    }
    if ((number != SIGINT && number != SIGQUIT) || origin->si_code != SI_KERNEL) {
        kill(traced_process, number);
    }
}

// While it lives, signals are the command's to handle. A terminal sends its own to both processes.
class SignalRelay {
public:
    explicit SignalRelay(pid_t child) {
        traced_process = child;
        for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
            struct sigaction action {};
            action.sa_flags = SA_SIGINFO;
            action.sa_sigaction = relay_signal;
            sigaction(number, &action, &earlier_[number]);
        }
    }
    SignalRelay(const SignalRelay&) = delete;
    SignalRelay& operator=(const SignalRelay&) = delete;
    ~SignalRelay() {
        for (const auto& [number, action] : earlier_) {
            sigaction(number, &action, nullptr);
        }
    }

private:
    std::map<int, struct sigaction> earlier_;
};

// The driver loads one injection, so another profiler's rules ours out.
std::string other_injection() {
    const char* theirs = std::getenv(injection_variable);
    return theirs == nullptr || theirs == injection_file() ? "" : theirs;
}

Environment tracing_variables(const TraceManifest& manifest, const TraceFolder& folder) {
    Environment variables{{trace_folder_variable, std::filesystem::absolute(folder.records())}};
    if (manifest.api != cuda_api) {
        // The last layer is called first, so this one sees what the program sees.
        const char* theirs = std::getenv("OPENCL_LAYERS");
        variables["OPENCL_LAYERS"] = variables[trace_layers_variable] =
            (theirs == nullptr || *theirs == '\0' ? "" : std::string(theirs) + ":") + layer_file().string();
    }
    if (manifest.api != opencl_api && manifest.other_injection.empty()) {
        variables[injection_variable] = injection_file();
        variables[trace_toolkit_variable] = fmt::format("{}", fmt::join(cuda::toolkit_folders(), ":"));
    }
    return variables;
}

Ending run_repeats(const Spawn& command, TraceManifest& manifest, const TraceFolder& folder) {
    Ending ending;
    while (manifest.repeats.size() < manifest.planned_repeats && ending.succeeded() && asked_to_stop == 0) {
        HeldChild child(command);
        const SignalRelay relay(child.id());
        const TimedEnding ended = child.run().value();
        ending = ended.ending;
        manifest.repeats.push_back({ended.begin_ns, ended.end_ns});
        manifest.duration_s += static_cast<double>(ended.end_ns - ended.begin_ns) / second;
        manifest.record_bytes = folder.record_bytes();
        folder.write(manifest);
    }
    return ending;
}

std::vector<TracedDevice> devices_used(const TraceFolder& folder) {
    std::map<std::string, TracedDevice> opened;
    std::map<std::string, TracedDevice> used;
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        const std::string& text = process.text(record.device);
        if (record.kind == TraceKind::start_up && record.device != 0) {
            TracedDevice& device = opened[text] = TracedDevice::of_record(text, record);
            device.driver = process.text_or_empty(record.subject);
            device.kind = std::min(static_cast<DeviceKind>(record.size), DeviceKind::other);
        } else if (record.is_command() && !used.contains(text)) {
            used[text] = opened.contains(text) ? opened[text] : TracedDevice::of_record(text, record);
        }
    });
    std::vector<TracedDevice> devices;
    std::ranges::transform(used, std::back_inserter(devices), [](const auto& entry) { return entry.second; });
    return devices;
}

// What gives the bias, the tick, and the cost of profiling or of CUPTI.
void trim_timers(std::vector<Job>& jobs, const TracedDevice& device) {
    const auto needed = [&](const std::string& job) {
        return device.api == cuda_api
                   ? job == cupti_job
                   : job == "kernel/short" || job == "profiling" || job.ends_with("/small");
    };
    std::erase_if(jobs, [&](const Job& job) { return job.round >= main_round && !needed(job.name); });
    if (const auto timed = std::ranges::find(jobs, cupti_job, &Job::name); timed != jobs.end()) {
        std::ranges::move(cupti_cost_jobs(*timed), std::back_inserter(jobs));
    }
    for (Job& job : jobs) {
        job.processes = std::min(job.processes, calibration_processes);
    }
}

// Drivers pad their names.
bool is_same_device(const TracedDevice& traced, const Device& found) {
    return traced.name.find(found.name) != std::string::npos &&
           traced.platform.find(found.platform) != std::string::npos;
}

bool is_same_driver(const TracedDevice& traced, const Device& found) {
    return traced.driver.empty() ||
           traced.driver.find(is_cuda(found) ? found.library : found.driver_version) != std::string::npos;
}

// The program may have numbered the devices differently, by setting variables of its own.
PreparedRun prepare_calibration(const TracedDevice& device) {
    std::string cause = "the device that the program used is not on offer to tickproof itself";
    for (const std::string& wanted : {device.place, device.name}) {
        try {
            PreparedRun prepared = prepare_run({.device = wanted, .api = device.api}, {.suites = {"timers"}});
            const Device& found = prepared.manifest.device;
            if (is_same_device(device, found)) {
                if (is_same_driver(device, found)) {
                    return prepared;
                }
                cause = "the program used another driver than tickproof itself gets";
            }
        } catch (const Error& error) {
            cause = error.what();
        }
    }
    throw std::runtime_error(cause);
}

// Gives the reason if it could not.
std::string calibrate(const TracedDevice& device, const std::filesystem::path& folder) {
    try {
        const PreparedRun prepared = prepare_calibration(device);
        measure(prepared.manifest, prepared.environment(), claim_folder(folder), Display::nothing,
                [&](std::vector<Job>& jobs) { trim_timers(jobs, device); });
        return "";
    } catch (const Interrupted&) {
        return "it was interrupted";
    } catch (const std::runtime_error& cause) {
        return cause.what();
    }
}

}  // namespace

void check_traceable(const std::vector<std::string>& command) {
    if (command.empty()) {
        throw Error("trace", "no command was given",
                    "Put it after --, as in `tickproof trace -- ./program`.");
    }
    if (!program_exists(command.front())) {
        throw Error("start " + command.front(), "there is no such program",
                    "Give its path, such as ./program, or a name on PATH.");
    }
    for (const std::filesystem::path& file : {layer_file(), injection_file()}) {
        if (!std::filesystem::exists(file)) {
            throw Error("find the tracing layer", file.string() + " does not exist",
                        "Build the target layers, and copy its files wherever the program goes.");
        }
    }
}

TraceManifest record(Spawn command, const TraceOptions& options, const TraceFolder& folder) {
    TraceManifest manifest{.version = TICKPROOF_VERSION,
                           .started = utc_text(std::time(nullptr)),
                           .command = shell_line(command.arguments),
                           .machine = describe_machine(),
                           .planned_repeats = static_cast<std::size_t>(options.repeats),
                           .api = options.api,
                           .other_injection = options.api == opencl_api ? "" : other_injection()};
    record_driver_variables(manifest.machine, {});
    std::filesystem::create_directory(folder.records());
    folder.write(manifest);

    command.environment = tracing_variables(manifest, folder);
    manifest.ending = run_repeats(command, manifest, folder);
    folder.write(manifest);

    manifest.devices = devices_used(folder);
    const bool stopped = manifest.ending->signal == SIGINT || manifest.ending->signal == SIGTERM;
    for (std::size_t index = 0; index < manifest.devices.size(); ++index) {
        TracedDevice& device = manifest.devices[index];
        device.uncalibrated =
            stopped || interrupted() ? "it was interrupted" : calibrate(device, folder.calibration(index));
    }
    folder.write(manifest);
    return manifest;
}

}  // namespace tickproof::trace
