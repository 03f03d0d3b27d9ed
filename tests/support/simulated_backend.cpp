// A back end whose truth is known, for the program `simulated_tickproof`. Its workers run on a simulated host
// clock and an idle machine, so a run takes no real time and load cannot touch it. SIMULATED_DURATIONS=1
// makes it give durations and no stamps. It runs the kernels of timers, queueing, stalls, warmup and
// variance. SIMULATED_CACHE=1 makes it cache built kernels in CUDA_CACHE_PATH, and SIMULATED_FRESH_PEAKS says
// how the first build of kernels/peaks.cl goes wrong.
#include <atomic>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <map>

#include "device/backend.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "stats/random.hpp"
#include "support/host_kernels.hpp"
#include "support/simulated_clock.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::simulation {
namespace {

// The truth. tests/cli/test_known_truth.py expects to find it.
constexpr std::int64_t bias_ns = 4'000;  // inside every event, beside the work
constexpr std::int64_t start_delay_ns = 6'000;
constexpr std::int64_t wake_up_ns = 3'000;
constexpr std::int64_t enqueue_call_ns = 1'000;
constexpr std::int64_t query_call_ns = 500;
constexpr SimulatedClock device_clock{.tick_ns = 32};

// Zero until a worker opens the device.
std::atomic<std::int64_t> simulated_now_ns;

std::int64_t jittered(std::int64_t time_ns) {
    static Random random(1);
    return time_ns + static_cast<std::int64_t>(random() % 200);
}

void wait_until(std::int64_t time_ns) {
    simulated_now_ns = std::max(simulated_now_ns.load(), time_ns);
}

void build_unless_cached(const std::string& file) {
    const char* cache = std::getenv("SIMULATED_CACHE") != nullptr ? std::getenv("CUDA_CACHE_PATH") : nullptr;
    if (cache == nullptr || !std::filesystem::create_directory(std::filesystem::path(cache) / file)) {
        return;
    }
    simulated_now_ns += 70 * millisecond;
    const char* failure = std::getenv("SIMULATED_FRESH_PEAKS");
    if (failure == nullptr || file != "peaks") {
        return;
    }
    if (named<Status>(failure) == Status::crash) {
        std::raise(SIGSEGV);
    }
    if (named<Status>(failure) == Status::wrong_answer) {
        throw WrongAnswer("the fresh build is wrong");
    }
    throw Error("build a kernel", "the device is busy");
}

struct Memory final : Buffer, HostBlock {
    explicit Memory(std::size_t bytes) : words(round_up(bytes, 4) / 4) {}
    void* data() const override { return words.data(); }

    mutable std::vector<std::uint32_t> words;
};

char* bytes_of(const Buffer* buffer, Region region) {
    return static_cast<char*>(static_cast<const Memory*>(buffer)->data()) + region.offset;
}

class SimulatedKernel final : public Kernel {
public:
    SimulatedKernel(const std::string& name, bool own_clock)
        : body_(find_host_kernel(name)), launch_{.own_clock = own_clock} {
        if (body_ == nullptr) {
            throw Unsupported("the simulated device has no kernel " + name);
        }
    }

    void set_bytes(unsigned index, const void* bytes, std::size_t size) override {
        std::memcpy(&(launch_.arguments.at(index) = 0), bytes, size);
    }
    void set_buffer(unsigned index, const Buffer* buffer) override { set(index, bytes_of(buffer, {})); }
    void set_local_memory(unsigned /*index*/, std::size_t /*bytes*/) override {}
    KernelLimits limits() const override { return {.largest_group = 256}; }
    std::vector<std::optional<KernelParameter>> parameters() const override { return {}; }

    std::int64_t run(std::int64_t start_ns) {
        launch_.start_ns = start_ns;
        return body_(launch_);
    }

private:
    std::int64_t (*body_)(const HostLaunch&);
    HostLaunch launch_;
};

// Does an operation's work, and returns how long that takes.
struct Execute {
    std::int64_t start_ns;

    static std::int64_t move(void* to, const void* from, Region region) {
        std::memcpy(to, from, region.bytes);
        return static_cast<std::int64_t>(region.bytes) / bytes_per_ns;
    }

    std::int64_t operator()(const op::Launch& launch) const {
        return static_cast<SimulatedKernel*>(launch.kernel)->run(start_ns);
    }
    std::int64_t operator()(const op::Read& read) const {
        return move(read.to, bytes_of(read.from, read.region), read.region);
    }
    std::int64_t operator()(const op::Write& write) const {
        return move(bytes_of(write.to, write.region), write.from, write.region);
    }
    std::int64_t operator()(const op::Copy& copy) const {
        return move(bytes_of(copy.to, copy.region), bytes_of(copy.from, copy.region), copy.region);
    }
    std::int64_t operator()(const op::Fill& fill) const {
        std::fill_n(reinterpret_cast<std::uint32_t*>(bytes_of(fill.to, fill.region)), fill.region.bytes / 4,
                    fill.word);
        return static_cast<std::int64_t>(fill.region.bytes) / bytes_per_ns;
    }
    std::int64_t operator()(const op::Map& map) const {
        *map.address = bytes_of(map.buffer, map.region);
        return 0;
    }
    std::int64_t operator()(const op::Unmap& /*unmap*/) const { return 0; }
    std::int64_t operator()(const op::Marker& /*marker*/) const { return 0; }
};

struct Event {
    std::int64_t queued_ns = 0;
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
};

struct SimulatedEvents final : EventSlots {
    SimulatedEvents(std::size_t count, bool with_stamps) : events(count), stamps(with_stamps) {}

    void wait(std::size_t count) override {
        wait_until(std::ranges::max(std::span(events).first(count), {}, &Event::end_ns).end_ns +
                   jittered(wake_up_ns));
    }

    void read_timing(std::size_t slot, Sample& sample) override {
        const auto at = [](std::int64_t time_ns) { return device_clock.at(static_cast<double>(time_ns)); };
        simulated_now_ns += query_call_ns;
        const auto& [queued_ns, start_ns, end_ns] = events[slot];
        if (stamps) {
            sample.stamps =
                Stamps{{at(queued_ns), at(queued_ns + enqueue_call_ns), at(start_ns), at(end_ns)}};
        } else {
            sample.duration_ns = elapsed(at(start_ns), at(end_ns));
        }
    }

    bool is_complete(std::size_t slot) const override { return events[slot].end_ns <= simulated_now_ns; }
    void release(std::size_t /*slot*/) override {}

    std::vector<Event> events;
    bool stamps;
};

class SimulatedQueue final : public Queue {
public:
    void enqueue(const Operation& operation, EventSlots* events, std::size_t slot) override {
        Event& event = events == nullptr ? unwatched_ : static_cast<SimulatedEvents*>(events)->events[slot];
        event.queued_ns = host_now_ns();
        event.start_ns = std::max(event.queued_ns + jittered(start_delay_ns), jittered(busy_until_ns_));
        busy_until_ns_ = event.end_ns =
            event.start_ns + jittered(bias_ns - 100) + std::visit(Execute{event.start_ns}, operation);
        simulated_now_ns += jittered(enqueue_call_ns);
        if (held_) {
            held_->push_back(&event);
        }
    }

    void run(const Operation& operation) override {
        enqueue(operation, nullptr, 0);
        finish();
    }

    void hold() override { held_.emplace(); }

    void release() noexcept override {
        const std::int64_t late_ns =
            held_->empty() ? 0 : std::max<std::int64_t>(0, host_now_ns() - held_->front()->start_ns);
        for (Event* event : *held_) {
            event->start_ns += late_ns;
            event->end_ns += late_ns;
        }
        busy_until_ns_ += late_ns;
        held_.reset();
    }

    void flush() override {}
    void finish() override { wait_until(busy_until_ns_ + jittered(wake_up_ns)); }

private:
    std::int64_t busy_until_ns_ = 0;
    Event unwatched_;
    std::optional<std::vector<Event*>> held_;
};

class SimulatedContext final : public DeviceContext {
public:
    explicit SimulatedContext(const Device& device) : stamps_(device.capabilities.stamps) {
        simulated_now_ns = host_now_ns();
    }

    DeviceLimits limits() const override { return {256, {256, 256, 256}}; }
    std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return std::make_unique<Memory>(bytes); }
    std::unique_ptr<HostBlock> pin(std::size_t bytes) override { return std::make_unique<Memory>(bytes); }

    std::unique_ptr<Kernel> kernel(const std::string& file, const std::string& name,
                                   const std::string& options) override {
        build_unless_cached(file);
        simulated_now_ns += jittered(50 * microsecond);
        return std::make_unique<SimulatedKernel>(name, options == "-DOWN_CLOCK");
    }

    std::unique_ptr<KernelProgram> build(const ProgramSource& /*source*/) override {
        throw Unsupported("the simulated device has no compiler");
    }

    Queue& queue(TimingMethod method, int index) override { return queues_[{method, index}]; }
    std::unique_ptr<EventSlots> reserve_events(std::size_t count) override {
        return std::make_unique<SimulatedEvents>(count, stamps_);
    }
    void drain() noexcept override {}
    std::optional<std::uint64_t> device_timer() override {
        return device_clock.at(static_cast<double>(host_now_ns()));
    }

private:
    bool stamps_;
    std::map<std::pair<TimingMethod, int>, SimulatedQueue> queues_;
};

Inventory list_devices(const std::string& /*requested_library*/) {
    return {.devices = {{.kind = DeviceKind::gpu,
                         .name = "Simulated GPU",
                         .platform = "Simulation",
                         .driver_version = "1.0",
                         .uuid = "00000000-0000-0000-0000-000000000001",
                         .newest_c = "1.2",
                         .compute_units = 1,
                         .memory_bytes = 16 * mebibyte,
                         .max_buffer_bytes = 8 * mebibyte,
                         .claimed_tick_ns = 1,
                         .api = "simulated",
                         .capabilities = {.stamps = std::getenv("SIMULATED_DURATIONS") == nullptr}}}};
}

const bool listed_first = [] {
    backends().insert(backends().begin(),
                      {.api = "simulated",
                       .list_devices = list_devices,
                       .load_driver = [](const Device& /*device*/) {},
                       .open = [](const Device& device) -> std::unique_ptr<DeviceContext> {
                           return std::make_unique<SimulatedContext>(device);
                       },
                       .explain = [](const std::exception& /*failure*/) { return std::string(); }});
    return true;
}();

}  // namespace

// The linker sends the program's calls here; see tests/CMakeLists.txt.
extern "C" {

int __real_clock_gettime(clockid_t clock, timespec* time);
int __real_nanosleep(const timespec* length, timespec* left);

int __wrap_clock_gettime(clockid_t clock, timespec* time) {
    if (clock != CLOCK_MONOTONIC_RAW || simulated_now_ns == 0) {
        return __real_clock_gettime(clock, time);
    }
    constexpr std::int64_t read_ns = 20;
    const std::int64_t now_ns = simulated_now_ns += read_ns;
    *time = {now_ns / second, now_ns % second};
    return 0;
}

// For the stand-in for CUDA's driver, which then runs on this clock too.
std::atomic<std::int64_t>* start_simulated_clock() {
    simulated_now_ns = host_now_ns();
    return &simulated_now_ns;
}

int __wrap_nanosleep(const timespec* length, timespec* left) {
    if (simulated_now_ns == 0) {
        return __real_nanosleep(length, left);
    }
    simulated_now_ns += length->tv_sec * second + length->tv_nsec;
    return 0;
}

}  // extern "C"

// In place of LoadMeter::since().
std::optional<Load> idle_machine() asm("__wrap__ZNK9tickproof9LoadMeter5sinceEv");
std::optional<Load> idle_machine() {
    return Load{.cpus = 1, .wall_ns = second, .idle_ns = second};
}

}  // namespace tickproof::simulation
