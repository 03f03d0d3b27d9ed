#include "tools/trace/recording.hpp"

#include <algorithm>
#include <csignal>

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

namespace tickproof::trace {
namespace {

constexpr int calibration_processes = 3;  // the fewest that give an interval worth stating

std::filesystem::path layer_file() {
    return data_folder() / "libtickproof_trace_layer.so";
}

volatile std::sig_atomic_t traced_process = 0;

// While it lives, signals are the command's to handle. A terminal sends its own to both processes.
class SignalRelay {
public:
    explicit SignalRelay(pid_t child) {
        traced_process = child;
        const auto relay = [](int number) { kill(traced_process, number); };
        for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
            struct sigaction action {};
            action.sa_handler = relay;
            if (number == SIGINT || number == SIGQUIT) {
                action.sa_flags = SA_SIGINFO;
                action.sa_sigaction = [](int sent, siginfo_t* origin, void* /*context*/) {
                    if (origin->si_code != SI_KERNEL) {
                        kill(traced_process, sent);
                    }
                };
            }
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

TimedEnding run_traced(Spawn command, const TraceFolder& folder) {
    // The last layer is called first, so this one sees what the program sees.
    const char* theirs = std::getenv("OPENCL_LAYERS");
    const std::string layers =
        (theirs == nullptr || *theirs == '\0' ? "" : std::string(theirs) + ":") + layer_file().string();
    command.environment = {{"OPENCL_LAYERS", layers},
                           {trace_layers_variable, layers},
                           {trace_folder_variable, std::filesystem::absolute(folder.records())}};
    HeldChild child(command);
    const SignalRelay relay(child.id());
    return child.run().value();
}

std::vector<TracedDevice> devices_used(const TraceFolder& folder) {
    std::set<std::string> texts;
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        if (record.is_command()) {
            texts.insert(process.text(record.device));
        }
    });
    std::vector<TracedDevice> devices;
    std::ranges::transform(texts, std::back_inserter(devices), TracedDevice::from_text);
    return devices;
}

// What gives the bias, the tick and the cost of profiling.
void trim_timers(std::vector<Job>& jobs) {
    std::erase_if(jobs, [](const Job& job) {
        return job.round >= main_round && job.name != "kernel/short" && job.name != "profiling" &&
               !job.name.ends_with("/small");
    });
    for (Job& job : jobs) {
        job.processes = std::min(job.processes, calibration_processes);
    }
}

// The program may have numbered the devices differently, by setting variables of its own.
PreparedRun prepare_calibration(const TracedDevice& device) {
    std::string cause = "the device that the program used is not on offer to tickproof itself";
    for (const std::string& wanted : {device.place, device.name}) {
        try {
            PreparedRun prepared = prepare_run({.device = wanted, .api = opencl_api}, {.suites = {"timers"}});
            const Device& found = prepared.manifest.device;
            // Drivers pad their names.
            if (device.name.find(found.name) != std::string::npos &&
                device.platform.find(found.platform) != std::string::npos) {
                return prepared;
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
                trim_timers);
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
    if (!std::filesystem::exists(layer_file())) {
        throw Error("find the tracing layer", layer_file().string() + " does not exist",
                    "Build the target tickproof_trace_layer, and copy its file wherever the program goes.");
    }
}

TraceManifest record(Spawn command, const TraceFolder& folder) {
    TraceManifest manifest{.version = TICKPROOF_VERSION,
                           .started = utc_text(std::time(nullptr)),
                           .command = shell_line(command.arguments),
                           .machine = describe_machine()};
    record_driver_variables(manifest.machine, {});
    std::filesystem::create_directory(folder.records());
    folder.write(manifest);

    const TimedEnding ended = run_traced(std::move(command), folder);
    manifest.ending = ended.ending;
    manifest.duration_s = static_cast<double>(ended.end_ns - ended.begin_ns) / second;
    manifest.record_bytes = folder.record_bytes();
    folder.write(manifest);

    manifest.devices = devices_used(folder);
    const bool stopped = ended.ending.signal == SIGINT || ended.ending.signal == SIGTERM;
    for (std::size_t index = 0; index < manifest.devices.size(); ++index) {
        TracedDevice& device = manifest.devices[index];
        device.uncalibrated =
            stopped || interrupted() ? "it was interrupted" : calibrate(device, folder.calibration(index));
    }
    folder.write(manifest);
    return manifest;
}

}  // namespace tickproof::trace
