// The timing loop allocates nothing. This program replaces operator new, which every allocation of ours goes
// through, and counts its calls on the measuring thread. A driver's own malloc is not ours to avoid.

#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "counters/trial_counters.hpp"
#include "runner/local_context.hpp"
#include "runner/survey.hpp"
#include "runner/timing_loop.hpp"
#include "support/fake_root.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    ++allocations;
    return std::malloc(bytes == 0 ? 1 : bytes);
}
void* operator new(std::size_t bytes) {
    if (void* memory = operator new(bytes, std::nothrow)) {
        return memory;
    }
    throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}

namespace tickproof {
namespace {

// Stands between the loop and its command and counters, to see the first launch begin and the last end.
class Witness final : public Command, public Instrument {
public:
    Witness(Command& command, Instrument& counters) : command_(command), counters_(counters) {}

    std::size_t allocations_seen() const { return at_end_.value() - at_start_.value(); }

    Operation prepare(const NextLaunch& next) override {
        at_start_ = at_start_.value_or(allocations);
        return command_.prepare(next);
    }
    void settle() override { command_.settle(); }
    void verify(std::span<Sample> samples) override { command_.verify(samples); }

    void start() override { counters_.start(); }
    void stop(Trial& trial) override {
        counters_.freeze();
        at_end_ = allocations;
        counters_.stop(trial);
    }

private:
    Command& command_;
    Instrument& counters_;
    std::optional<std::size_t> at_start_;
    std::optional<std::size_t> at_end_;
};

const Device card{.kind = DeviceKind::gpu, .pci_address = "0000:3b:00.0"};

TelemetrySource nvml() {
    return open_nvml_telemetry(SharedLibrary(FAKE_NVML), card);
}

constexpr int blocks = 40;

Job job_of(const WorkloadCall& workload, Mode mode = Mode::serial) {
    return {.workload = workload,
            .timing = {
                .variants = {{.size = 64}, {.size = 256, .profiling = mode != Mode::serial, .idle_ns = 1000}},
                .mode = mode,
                .depth = 4,
                .blocks = blocks}};
}

// With the default counters on, and telemetry due after every batch.
std::size_t allocations_in_loop(const Job& job, TelemetrySource source, const std::string& api = opencl_api) {
    static TrialCounters defaults;
    const Device device = choose_device(backend_of(api).list_devices(""), Drivers("", {}, api), "");
    // Never destroyed, because a driver may be gone by the time that statics are.
    static auto& contexts = *new std::map<std::string, std::unique_ptr<DeviceContext>>;
    DeviceContext& driver = contexts[api] ? *contexts[api] : *(contexts[api] = open_context(device));

    TelemetryLog telemetry(std::move(source), 0);
    const std::unique_ptr<Instrument> counters = defaults.open({}, device, true);
    counters->start();
    std::optional<std::size_t> seen;
    const Trial trial = LocalContext(driver, device, job, 1, [&](TrialContext& context, Command& command) {
                            Witness witness(command, *counters);
                            time_command(context, witness, witness, telemetry);
                            seen = witness.allocations_seen();
                        }).run();
    EXPECT_EQ(trial.samples.size(), job.timing.most_samples());
    EXPECT_FALSE(trial.counts.empty());
    EXPECT_GE(trial.telemetry.size(), 2 + trial.samples.back().batch);
    return seen.value();
}

TEST(TimingLoop, AllocatesNothingInAnyMode) {
    for (const std::string_view mode : spellings(Mode{})) {
        EXPECT_EQ(allocations_in_loop(job_of(workload::Gain{}, named<Mode>(mode).value()), nvml()), 0)
            << mode;
    }
}

TEST(TimingLoop, AllocatesNothingWhenItWaitsWithClFinish) {
    Job job = job_of(workload::Chain{}, Mode::batched);
    job.timing.finish_queue = true;
    EXPECT_EQ(allocations_in_loop(job, nvml()), 0);
}

TEST(TimingLoop, AllocatesNothingForTransfers) {
    for (const char* command : {"read", "write", "copy", "fill", "map"}) {
        const Job job = job_of(workload::Transfer{named<workload::TransferCommand>(command).value()});
        EXPECT_EQ(allocations_in_loop(job, nvml()), 0) << command;
    }
}

TEST(TimingLoop, AllocatesNothingUnderCuda) {
    for (const std::string_view mode : spellings(Mode{})) {
        const Job job = job_of(workload::Gain{}, named<Mode>(mode).value());
        EXPECT_EQ(allocations_in_loop(job, nvml(), cuda_api), 0) << mode;
    }
    for (const TimingMethod method : {TimingMethod::gated, TimingMethod::graph}) {
        Job job = job_of(workload::Chain{});
        job.timing.method = method;
        EXPECT_EQ(allocations_in_loop(job, nvml(), cuda_api), 0) << name_of(method);
    }
    EXPECT_EQ(allocations_in_loop(job_of(workload::Transfer{}), nvml(), cuda_api), 0);
}

TEST(TimingLoop, AllocatesNothingForTelemetryFromSysfs) {
    const FakeRoot root;
    const std::string slot = "sys/bus/pci/devices/" + card.pci_address;
    root.write(slot + "/drm/card0/gt/gt0/rps_act_freq_mhz", "2400");
    root.write(slot + "/drm/card0/gt/gt0/throttle_reason_status", "1");
    for (const char revision : {'\1', '\3', '\6', '\11'}) {
        std::string table(120, '\1');
        table[3] = revision;
        root.write(slot + "/gpu_metrics", table);
        EXPECT_EQ(allocations_in_loop(job_of(workload::Chain{}), open_sysfs_telemetry(root.path(), card)), 0);
    }
}

TEST(TimingLoop, WouldBeCaughtAllocating) {
    const Job job = job_of(workload::Chain{});
    const auto wasteful = [] { return Telemetry{.clock_mhz = std::ssize(std::string(100, 'x'))}; };
    EXPECT_EQ(allocations_in_loop(job, wasteful), job.timing.most_samples());
}

}  // namespace
}  // namespace tickproof
