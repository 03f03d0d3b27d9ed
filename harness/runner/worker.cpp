#include "runner/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "counters/gpu/card_state.hpp"
#include "counters/gpu/clients.hpp"
#include "counters/trial_counters.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runner/timing_loop.hpp"
#include "runner/worker_link.hpp"
#include "runs/records.hpp"
#include "system/affinity.hpp"
#include "system/card_interrupts.hpp"
#include "system/libraries.hpp"
#include "system/load_meter.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// What a worker keeps from one request to the next.
struct WorkerState {
    Heartbeat heartbeat{worker_heartbeat};
    // Opened before any driver, so that one descriptor for each event covers all the driver's threads.
    TrialCounters counters;
    std::unique_ptr<DeviceContext> driver;
    TelemetryLog telemetry;
    GpuClients gpu_clients;
    CpuAvoidance cpus;

    DeviceContext& driver_of(const Device& device) {
        if (!driver) {
            driver = open_context(device);
            cpus.avoid(interrupt_cpus(device.pci_address));
        }
        return *driver;
    }
};

class WorkerContext : public TrialContext {
public:
    WorkerContext(WorkerState& state, const WorkerRequest& request) : state_(state), request_(request) {}

    const Job& job() const override { return *request_.job; }
    Trial& trial() override { return trial_; }
    std::uint64_t seed() const override { return request_.seed; }
    const Device& device() const override { return *request_.device; }
    DeviceContext& driver() override { return state_.driver_of(device()); }
    void progress() override { state_.heartbeat.beat(); }

    void sample(Command& command) override {
        counted_ = true;
        time_command(*this, command, *counters_, state_.telemetry);
        command.verify(trial_.samples);
    }

    void counted(const std::function<void()>& work) override {
        counted_ = true;
        counters_->start();
        work();
        counters_->stop(trial_);
    }

    Trial run() {
        if (!state_.gpu_clients && request_.device && device().kind == DeviceKind::gpu) {
            state_.gpu_clients = open_gpu_clients(device());
        }
        const LoadMeter meter(state_.cpus.all_cpus());
        trial_.begin_ns = host_now_ns();
        try {
            run_placed(registered<Workload>().at(job().workload.name));
        } catch (const Unsupported& reason) {
            fail(Status::unsupported, reason.what());
        } catch (const WrongAnswer& difference) {
            fail(Status::wrong_answer, difference.what());
        } catch (const DeviceLost& loss) {
            fail(Status::crash, loss.what());
        } catch (const std::exception& failure) {
            const std::string explained = backend_of(device().api).explain(failure);
            fail(Status::error, explained.empty() ? fmt::format("the worker {}", failure.what()) : explained);
        }
        trial_.end_ns = host_now_ns();
        trial_.load = meter.since();
        if (trial_.load && state_.driver && state_.gpu_clients) {
            const GpuUse others = state_.gpu_clients();
            trial_.load->other_gpu_processes = others.processes;
            trial_.load->other_gpu_share = others.share;
            trial_.load->gpu_partly_seen = others.partly_seen;
        }
        return std::move(trial_);
    }

private:
    void run_placed(const Workload& workload) {
        // For each trial, since Linux may move the interrupts. The host's own workloads test every CPU.
        state_.cpus.avoid(state_.driver && !workload.host_only ? interrupt_cpus(device().pci_address)
                                                               : std::vector<int>());
        if (job().placement.cpu && !workload.host_only) {
            driver();  // a driver that starts while pinned may size its thread pool for one CPU
        }
        const ScopedPlacement placed(job().placement,
                                     !workload.host_only && device().kind == DeviceKind::cpu);
        placed.require_held();
        counters_ = state_.counters.open(job().events, request_.device, !workload.host_only);
        counters_->start();
        workload.run(*this);
        if (!counted_) {
            counters_->stop(trial_);
        }
        placed.require_held();
    }

    void fail(Status status, std::string message) {
        trial_.status = status;
        trial_.message = std::move(message);
    }

    WorkerState& state_;
    const WorkerRequest& request_;
    Trial trial_;
    std::unique_ptr<Instrument> counters_;
    bool counted_ = false;
};

Inventory inventory_for(WorkerState& state, const WorkerRequest& request) {
    const std::set<std::string> before = mapped_libraries();
    Inventory inventory = backend_of(request.api).list_devices(request.requested_library);
    try {
        if (request.device) {
            DeviceContext& driver = state.driver_of(*request.device);
            const std::int64_t begin_ns = host_now_ns();
            driver.kernel("pattern", "write_pattern", "");
            inventory.build_s = static_cast<double>(host_now_ns() - begin_ns) / second;
            inventory.interrupt_cpus = interrupt_cpus(request.device->pci_address);
        }
    } catch (const Error& error) {
        inventory.failure = error.what();
        inventory.remedy = error.remedy();
    }
    std::ranges::set_difference(mapped_libraries(), before, std::back_inserter(inventory.libraries));
    return inventory;
}

Message answer(WorkerState& state, const WorkerRequest& request) {
    if (request.card_state) {
        return {.json = to_line(read_card_state(*request.device))};
    }
    if (!request.job) {
        return {.json = to_line(inventory_for(state, request))};
    }
    Trial trial = WorkerContext(state, request).run();
    std::vector<Sample> samples = std::exchange(trial.samples, {});
    return {.json = to_line(trial), .samples = std::move(samples)};
}

}  // namespace

void serve_as_worker() {
    // A compiler that the driver starts must not keep the socket open after a crash.
    fcntl(worker_socket, F_SETFD, FD_CLOEXEC);
    WorkerState state;
    MessageReader requests(worker_socket);
    while (requests.receive()) {
        if (const std::optional<Message> request = requests.take()) {
            const Message reply = answer(state, from_line<WorkerRequest>(request->json));
            std::fflush(nullptr);  // what the driver printed belongs to this trial
            send_message(worker_socket, reply);
        }
    }
    // Drivers crash and hang in their exit handlers, and there is nothing left to measure.
    _exit(0);
}

}  // namespace tickproof
