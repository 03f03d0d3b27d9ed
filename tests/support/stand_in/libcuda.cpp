// A stand-in for CUDA's driver, with its ABI, its error codes and its traps, and a card whose truth is known.
// Under simulated_tickproof it takes no real time. A copy named libcuda.so.595.0 launches faster.
//
// STAND_IN_INIT and STAND_IN_JIT are a status for cuInit and for compiling, STAND_IN_CARDS is the number of
// cards, STAND_IN_STICKY a status that device-to-device copies leave behind, and STAND_IN_NEGATIVE=N makes
// every Nth event time negative. STAND_IN_SAVE is a folder for all PTX that is compiled. STAND_IN_SPREAD is
// the percentage by which processes differ in the speed of their kernels. STAND_IN_NO_CONTEXT_WAIT=1 refuses
// cuCtxWaitEvent, as a driver before CUDA 12.5 does. STAND_IN_TICK is the events' step in ns, and
// STAND_IN_FULL=1 leaves no room for large buffers. STAND_IN_VERSION is its version of CUDA.
//
// It loads CUDA_INJECTION64_PATH, and has two calls of the runtime, which call the driver as the real ones
// do.
#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <mutex>
#include <random>
#include <regex>
#include <set>
#include <utility>

#include "device/cuda/calls.hpp"
#include "support/host_kernels.hpp"
#include "support/stand_in/settings.hpp"
#include "support/stand_in/tool.hpp"
#include "system/time.hpp"

using namespace tickproof;
using namespace tickproof::cuda;
using simulation::HostLaunch;

// Takes the time at which the card reaches it, and returns the time at which it is done.
using StreamWork = std::function<std::int64_t(std::int64_t)>;

struct CUctx_st {};

struct CUevent_st {
    CUstream_st* stream = nullptr;
    std::int64_t stamp_ns = 0;
};

struct CUfunc_st {
    const char* name = nullptr;
    std::function<std::int64_t(const HostLaunch&)> body;
    std::vector<std::size_t> parameter_bytes;
    unsigned shared_bytes = 48 << 10;  // the most that a launch may ask for
    bool own_clock = false;
    bool loaded = false;
};

struct CUmod_st {
    std::string ptx;
    std::map<std::string, CUfunc_st> functions;
};

struct CUgraph_st {
    std::vector<StreamWork> nodes;
};
struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
    static inline std::uint32_t made = 0;

    std::uint32_t number = ++made;
    std::int64_t busy_until_ns = 0;
    std::function<bool()> gate_is_open;  // empty without a gate
    std::vector<StreamWork> held;
    CUgraph_st* capture = nullptr;
};

namespace {

// The truth. tests/cli/test_cuda.py expects to find it.
const std::int64_t tick_ns = stand_in_number("TICK", 32);
constexpr std::int64_t call_ns = 500;
constexpr std::int64_t pick_up_ns = 2'000;  // from a launch or a copy to the card; an event takes none
constexpr std::int64_t around_a_kernel_ns = 900;
constexpr std::int64_t after_an_event_ns = 2'100;
constexpr std::int64_t wake_up_ns = 3'000;
constexpr std::int64_t recording_ns = 700;     // what CUPTI adds to a launch
constexpr std::int64_t new_buffer_ns = 2'900;  // and to the first one after a flush
constexpr std::size_t launch_queue_depth = 1024;
constexpr std::size_t card_bytes = 64 << 20;

constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int not_initialised = 3;
constexpr int invalid_device = 101;
constexpr int invalid_context = 201;
constexpr int invalid_handle = 400;
constexpr int not_found = 500;
constexpr int not_ready = 600;

std::recursive_mutex driver_lock;
bool initialised = false;
int sticky_status = success;
thread_local std::vector<CUctx_st*> context_stack;
std::set<CUstream_st*> streams;
CUstream_st default_stream;
std::atomic<std::int64_t>* simulated_clock = nullptr;
Tool tool;
thread_local std::uint32_t correlation = 0;  // of the call under way, which those that it makes share
std::uint32_t running_stream = 0;

int reported(std::uint32_t domain, const char* name, const std::function<int()>& call,
             const void* parameters = nullptr, const char* kernel = nullptr) {
    if (tool.on_call == nullptr) {
        return call();
    }
    static std::atomic<std::uint32_t> calls = 0;
    const std::uint32_t outer = std::exchange(correlation, correlation != 0 ? correlation : ++calls);
    int status = -1;
    cupti::CallbackData data{.site = cupti::call_entered,
                             .function = name,
                             .parameters = parameters,
                             .status = &status,
                             .kernel = kernel,
                             .correlation = correlation};
    tool.on_call(domain, data);
    status = call();
    ++data.site;
    tool.on_call(domain, data);
    correlation = outer;
    return status;
}

void report_resource(std::uint32_t number) {
    if (tool.on_resource != nullptr) {
        tool.on_resource(number);
    }
}

std::int64_t report_work(CardWork work, std::int64_t start_ns, std::int64_t end_ns) {
    if (tool.on_work != nullptr) {
        work.start_ns = start_ns / tick_ns * tick_ns;
        work.end_ns = end_ns / tick_ns * tick_ns;
        work.stream = running_stream;
        work.correlation = correlation;
        tool.on_work(work);
    }
    return end_ns;
}

std::int64_t launch_call_ns() {
    static const std::int64_t cost_ns = [] {
        Dl_info own{};
        dladdr(&driver_lock, &own);
        const std::unique_ptr<char, void (*)(void*)> file(realpath(own.dli_fname, nullptr), std::free);
        return std::string_view(file.get()).ends_with(".595.0") ? 1'900 : 2'500;
    }();
    return cost_ns + (tool.on_work != nullptr ? recording_ns : 0) +
           (tool.flushed.exchange(false) ? new_buffer_ns : 0);
}

std::int64_t clock_ns() {
    return simulated_clock == nullptr ? host_now_ns() : simulated_clock->load();
}

void wait_until(std::int64_t time_ns) {
    if (simulated_clock != nullptr) {
        *simulated_clock += std::max<std::int64_t>(0, time_ns - clock_ns());
    }
    while (clock_ns() < time_ns) {
    }
}

std::int64_t jitter_ns() {
    static std::minstd_rand random(std::random_device{}());
    return static_cast<std::int64_t>(random() % 100) - 50;
}

// In thousandths.
std::int64_t speed_of_this_process() {
    static const std::int64_t spread = 10 * stand_in_number("SPREAD");
    static const std::int64_t speed = 1000 - spread + std::random_device()() % (2 * spread + 1);
    return speed;
}

// What every call on a context does first.
int in_context(const std::function<int()>& work, std::int64_t cost_ns = call_ns) {
    const std::scoped_lock lock(driver_lock);
    if (!initialised || context_stack.empty()) {
        return initialised ? invalid_context : not_initialised;
    }
    wait_until(clock_ns() + cost_ns + jitter_ns());
    return sticky_status != success ? sticky_status : work();
}

// The same for a call that CUPTI reports.
int traced(const char* name, const std::function<int()>& work, std::int64_t cost_ns = call_ns) {
    return tool.on_call == nullptr
               ? in_context(work, cost_ns)
               : reported(cupti::driver_domain, name, [&] { return in_context(work, cost_ns); });
}

int answer(auto* place, auto value) {
    *place = std::move(value);
    return success;
}

int release(auto* object) {
    delete object;
    return success;
}

int on_card(int card, const std::function<int()>& work) {
    return !initialised                                      ? not_initialised
           : card < 0 || card >= stand_in_number("CARDS", 1) ? invalid_device
                                                             : work();
}

CUstream_st* stream_of(CUstream_st* handle) {
    return handle == nullptr ? &default_stream : handle;
}

void run_held_work(CUstream_st* stream);

int submit(CUstream_st* handle, std::int64_t delay_ns, StreamWork work) {
    CUstream_st* stream = stream_of(handle);
    // A full launch queue blocks the host.
    if (stream->gate_is_open && (stream->gate_is_open() || stream->held.size() == launch_queue_depth)) {
        run_held_work(stream);
    }
    if (stream->capture != nullptr) {
        stream->capture->nodes.push_back(std::move(work));
    } else if (stream->gate_is_open) {
        stream->held.push_back(std::move(work));
    } else {
        running_stream = stream->number;
        stream->busy_until_ns = work(std::max(stream->busy_until_ns, clock_ns() + delay_ns));
    }
    return success;
}

// The real driver would wait for ever at a gate that no other thread opens.
void run_held_work(CUstream_st* stream) {
    constexpr int most_naps = 50'000;
    const auto gate_is_open = std::exchange(stream->gate_is_open, nullptr);
    for (int naps = 0; gate_is_open && !gate_is_open(); ++naps) {
        if (simulated_clock != nullptr || naps == most_naps) {
            std::fputs("the host waits for a stream that waits for the host\n", stderr);
            std::abort();
        }
        usleep(100);
    }
    // The card takes no notice of how long the host needs to act its part.
    const std::int64_t opened_ns = clock_ns();
    for (const StreamWork& work : std::exchange(stream->held, {})) {
        stream->busy_until_ns = work(std::max(stream->busy_until_ns, opened_ns));
    }
}

// A gate that opens lets every stream behind it start at once.
void run_released_work() {
    for (CUstream_st* stream : streams) {
        if (stream->gate_is_open && stream->gate_is_open()) {
            run_held_work(stream);
        }
    }
}

int synchronize(CUstream_st* stream) {
    run_held_work(stream);
    run_released_work();
    wait_until(std::max(clock_ns(), stream->busy_until_ns + wake_up_ns + jitter_ns()));
    return success;
}

int synchronize_all() {
    std::ranges::for_each(streams, synchronize);
    return synchronize(&default_stream);
}

constexpr std::uint8_t within_the_card = 8;

int copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream, std::uint8_t direction) {
    return submit(stream, pick_up_ns, [=](std::int64_t start_ns) {
        std::memcpy(to, from, bytes);
        return report_work(
            {cupti::copy_activity, direction, bytes}, start_ns,
            start_ns + around_a_kernel_ns + static_cast<std::int64_t>(bytes) / simulation::bytes_per_ns);
    });
}

int blocking_copy(void* to, const void* from, std::size_t bytes, std::uint8_t direction) {
    synchronize_all();
    copy(to, from, bytes, &default_stream, direction);
    return synchronize(&default_stream);
}

void* memory_at(Address address) {
    return std::bit_cast<void*>(address);
}

int allocate(Address* address, std::size_t bytes) {
    if (bytes > card_bytes / 64 && stand_in_number("FULL") != 0) {
        return out_of_memory;
    }
    return bytes == 0 ? invalid_value : answer(address, std::bit_cast<Address>(std::calloc(bytes, 1)));
}

int free_memory(void* memory) {
    std::free(memory);
    return success;
}

// A cubin cannot be run, so each of its kernels that has `drain` in its name is taken for the host's.
std::string as_ptx(const char* image) {
    if (std::strncmp(image, ELFMAG, SELFMAG) != 0) {
        return image;
    }
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
    const auto* sections = reinterpret_cast<const Elf64_Shdr*>(image + header->e_shoff);
    std::string ptx;
    for (const Elf64_Shdr& section : std::span(sections, header->e_shnum)) {
        if (const std::string name = image + sections[header->e_shstrndx].sh_offset + section.sh_name;
            name.starts_with(".text.")) {
            ptx +=
                ".entry " + name.substr(std::strlen(".text.")) + "(.param .u64 pending, .param .u32 time_ns)";
        }
    }
    return ptx;
}

// As the real driver does, it finds its compiler by name.
void* find_in_compiler(const char* symbol) {
    void* compiler = dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_NOW);
    return compiler == nullptr ? nullptr : dlsym(compiler, symbol);
}

int find_function(CUfunc_st** function, CUmod_st& module, const std::string& name) {
    const std::size_t entry = module.ptx.find(".entry " + name + "(");
    if (entry == std::string::npos) {
        return not_found;
    }
    // Activity records may outlive the module.
    static auto& names = *new std::set<std::string>;
    CUfunc_st found{.name = names.insert(name).first->c_str(),
                    .own_clock = module.ptx.find("%globaltimer") != std::string::npos};
    if (auto* const body = simulation::find_host_kernel(name)) {
        found.body = body;
    } else if (name == "evaluate") {
        auto* const interpret =
            reinterpret_cast<void (*)(const char*, const HostLaunch&)>(find_in_compiler("interpret_ptx"));
        found.body = [interpret, &module](const HostLaunch& launch) {
            interpret(module.ptx.c_str(), launch);
            return 0;
        };
    } else {
        return error_not_supported;
    }
    const std::string heading = module.ptx.substr(entry, module.ptx.find(')', entry) - entry);
    static const std::regex parameter(R"(\.param \.[usbf](\d+))");
    for (std::sregex_iterator at(heading.begin(), heading.end(), parameter); at != std::sregex_iterator();
         ++at) {
        found.parameter_bytes.push_back(std::stoul((*at)[1]) / 8);
    }
    return answer(function, &module.functions.try_emplace(name, std::move(found)).first->second);
}

int launch_kernel(CUfunc_st& function, const cupti::Dimensions& dimensions, HostLaunch launch,
                  CUstream_st* stream, void** arguments) {
    // Lazy loading waits for all running work.
    if (!std::exchange(function.loaded, true)) {
        synchronize_all();
    }
    for (std::size_t index = 0; index < function.parameter_bytes.size(); ++index) {
        std::memcpy(&launch.arguments.at(index), arguments[index], function.parameter_bytes[index]);
    }
    launch.own_clock = function.own_clock;
    return submit(stream, pick_up_ns, [launch, dimensions, &function](std::int64_t start_ns) mutable {
        launch.start_ns = start_ns + around_a_kernel_ns / 2;
        const std::int64_t end_ns =
            start_ns + function.body(launch) * (launch.own_clock ? 1000 : speed_of_this_process()) / 1000 +
            around_a_kernel_ns + jitter_ns();
        return report_work(
            {.kind = cupti::kernel_activity, .kernel = function.name, .dimensions = dimensions}, start_ns,
            end_ns);
    });
}

int elapsed_time(float* milliseconds, const CUevent_st& start, const CUevent_st& stop) {
    static const int negative_every = stand_in_number("NEGATIVE");
    static int asked = 0;
    if (start.stream == nullptr || stop.stream == nullptr) {
        return invalid_handle;
    }
    if (stop.stream->gate_is_open || stop.stamp_ns > clock_ns()) {
        return not_ready;
    }
    const bool negative = negative_every > 0 && ++asked % negative_every == 0;
    const std::int64_t ticks = stop.stamp_ns / tick_ns - start.stamp_ns / tick_ns;
    return answer(milliseconds,
                  static_cast<float>(static_cast<double>(ticks * tick_ns) / (negative ? -1e6 : 1e6)));
}

}  // namespace

extern "C" {

#define DECLARE_CALL(name, ...) int name(__VA_ARGS__);
TICKPROOF_CUDA_CALLS(DECLARE_CALL)

// For the stand-in for CUPTI.
Tool* attached_tool() {
    tool.clock_ns = clock_ns;
    return &tool;
}

int cuInit(unsigned flags) {
    if (const int status = flags != 0 ? invalid_value : stand_in_number("INIT");
        status != success || initialised) {
        return status;
    }
    if (void* start = dlsym(RTLD_DEFAULT, "start_simulated_clock")) {
        simulated_clock = reinterpret_cast<std::atomic<std::int64_t>* (*)()>(start)();
    }
    const char* injection = std::getenv("CUDA_INJECTION64_PATH");
    if (void* library = injection == nullptr ? nullptr : dlopen(injection, RTLD_NOW)) {
        reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
    }
    wait_until(clock_ns() + 1'000'000);
    initialised = true;
    report_resource(cupti::init_finished);
    return success;
}

// NVRTC asks for the driver's private calls, and compiles without its cache when refused.
int cuGetExportTable(const void** /*table*/, const Uuid* /*id*/) {
    return error_not_supported;
}

int cuDriverGetVersion(int* version) {
    return answer(version, stand_in_number("VERSION", 13000));
}

int cuGetErrorName(int status, const char** name) {
    static const std::map<int, const char*> names{
#define NAME_CONSTANT(ours, value, theirs) \
    {std::string_view(#ours).starts_with("error_") ? (value) : -1, #theirs},
        TICKPROOF_CUDA_CONSTANTS(NAME_CONSTANT)};
    return names.contains(status) ? answer(name, names.at(status)) : invalid_value;
}

int cuDeviceGetCount(int* count) {
    return on_card(0, [&] { return answer(count, stand_in_number("CARDS", 1)); });
}
int cuDeviceGet(int* card, int ordinal) {
    return on_card(ordinal, [&] { return answer(card, ordinal); });
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int card) {
    return on_card(card, [&] { return answer(bytes, card_bytes); });
}

int cuDeviceGetName(char* name, int bytes, int card) {
    return on_card(
        card, [&] { return std::snprintf(name, bytes, "Stand-in GPU") < bytes ? success : invalid_value; });
}

int cuDeviceGetPCIBusId(char* address, int bytes, int card) {
    return on_card(card, [&] {
        return std::snprintf(address, bytes, "0000:%02X:00.0", 0x3B + card) < bytes ? success : invalid_value;
    });
}

int cuDeviceGetByPCIBusId(int* card, const char* address) {
    *card = static_cast<int>(std::strtol(address + std::strlen("0000:"), nullptr, 16)) - 0x3B;
    return on_card(*card, [] { return success; });
}

// The first card is the one that the simulated back end has.
int cuDeviceGetUuid_v2(Uuid* uuid, int card) {
    *uuid = {};
    return on_card(card, [&] { return answer(&uuid->bytes[15], card + 1); });
}

int cuDeviceGetAttribute(int* value, int attribute, int card) {
    static const std::map<int, int> attributes{{device_largest_block, 1024},
                                               {device_largest_block_x, 1024},
                                               {device_largest_block_y, 1024},
                                               {device_largest_block_z, 64},
                                               {device_shared_memory, 48 << 10},
                                               {device_clock_rate, 1'980'000},
                                               {device_multiprocessors, 1},
                                               {device_l2_bytes, 1 << 20},
                                               {device_capability_major, 9},
                                               {device_capability_minor, 0},
                                               {device_has_pools, 1}};
    return on_card(card, [&] {
        return attributes.contains(attribute) ? answer(value, attributes.at(attribute)) : invalid_value;
    });
}

int cuDevicePrimaryCtxRetain(CUctx_st** context, int card) {
    static CUctx_st primary;
    static bool made = false;
    return reported(cupti::driver_domain, __func__, [&] {
        return on_card(card, [&] {
            if (!std::exchange(made, true)) {
                report_resource(cupti::context_created);
            }
            return answer(context, &primary);
        });
    });
}

int cuDevicePrimaryCtxSetFlags_v2(int card, unsigned flags) {
    return on_card(card, [&] { return std::popcount(flags) > 1 ? invalid_value : success; });
}

int cuCtxCreate_v2(CUctx_st** context, unsigned /*flags*/, int card) {
    return on_card(card, [&] { return answer(context, context_stack.emplace_back(new CUctx_st)); });
}

int cuCtxDestroy_v2(CUctx_st* context) {
    std::erase(context_stack, context);
    return release(context);
}

int cuCtxSetCurrent(CUctx_st* context) {
    context_stack = {context};
    return success;
}

int cuCtxGetCurrent(CUctx_st** context) {
    return initialised ? answer(context, context_stack.empty() ? nullptr : context_stack.back())
                       : not_initialised;
}

int cuCtxSynchronize() {
    return traced(__func__, synchronize_all);
}

// An event that is not behind a gate holds nothing up for long.
int cuCtxWaitEvent(CUctx_st* /*context*/, CUevent_st* event) {
    return in_context([&] {
        if (stand_in_number("NO_CONTEXT_WAIT") != 0) {
            return error_not_supported;
        }
        for (CUstream_st* stream : streams) {
            stream->gate_is_open = event->stream->gate_is_open;
        }
        return answer(&default_stream.gate_is_open, event->stream->gate_is_open);
    });
}

int cuCtxGetDevice(int* card) {
    return in_context([&] { return answer(card, 0); });
}

int cuModuleLoadDataEx(CUmod_st** module, const void* ptx, unsigned /*options*/, int* /*names*/,
                       void** /*values*/) {
    if (const std::string folder = stand_in_setting("SAVE"); !folder.empty()) {
        const std::string text = static_cast<const char*>(ptx);
        std::ofstream(folder + "/" + std::to_string(std::hash<std::string>()(text)) + ".ptx") << text;
    }
    const int refusal =
        find_in_compiler("interpret_ptx") == nullptr ? error_no_jit_compiler : stand_in_number("JIT");
    return traced(
        __func__,
        [&] {
            return refusal != success ? refusal
                                      : answer(module, new CUmod_st{as_ptx(static_cast<const char*>(ptx))});
        },
        100'000);
}

int cuModuleUnload(CUmod_st* module) {
    return in_context([&] { return synchronize_all() + release(module); });
}

int cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char* name) {
    return traced(__func__, [&] { return find_function(function, *module, name); });
}

int cuFuncSetAttribute(CUfunc_st* function, int attribute, int value) {
    constexpr int most_shared_bytes = 227 << 10;
    return in_context([&] {
        return attribute != function_dynamic_shared_memory || value > most_shared_bytes
                   ? invalid_value
                   : answer(&function->shared_bytes, value);
    });
}

int cuFuncGetAttribute(int* value, int attribute, CUfunc_st* /*function*/) {
    return in_context([&] { return answer(value, attribute == function_largest_block ? 1024 : 0); });
}

int cuLaunchKernel(CUfunc_st* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream_st* stream,
                   void** arguments, void** /*extra*/) {
    const std::size_t group = block_x * block_y * block_z;
    const std::size_t items = group * grid_x * grid_y * grid_z;
    const cupti::DriverLaunch parameters{
        function, {grid_x, grid_y, grid_z, block_x, block_y, block_z}, shared_bytes};
    const auto launch = [&] {
        return items == 0 || group > 1024 || grid_y > 65535 || shared_bytes > function->shared_bytes
                   ? invalid_value
                   : launch_kernel(*function, parameters.dimensions, {.items = items, .group = group}, stream,
                                   arguments);
    };
    if (tool.on_call == nullptr) {
        return in_context(launch, launch_call_ns());
    }
    return reported(
        cupti::driver_domain, __func__, [&] { return in_context(launch, launch_call_ns()); }, &parameters,
        function->name);
}

// Unlike the real one it takes the driver's handle, and the sizes of one dimension.
int cudaLaunchKernel(CUfunc_st* function, unsigned grid, unsigned block, void** arguments,
                     CUstream_st* stream) {
    constexpr int invalid_configuration = 9;
    const cupti::RuntimeLaunch parameters{function, {grid, 1, 1, block, 1, 1}, arguments};
    const auto launch = [&] {
        const int status = cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, stream, arguments, nullptr);
        return status == invalid_value ? invalid_configuration : status;
    };
    return reported(cupti::runtime_domain, "cudaLaunchKernel_v7000", launch, &parameters, function->name);
}

int cudaDeviceSynchronize() {
    return reported(cupti::runtime_domain, "cudaDeviceSynchronize_v3020", cuCtxSynchronize);
}

int cuMemAlloc_v2(Address* address, std::size_t bytes) {
    return traced(
        __func__, [&] { return allocate(address, bytes); }, 90'000);
}
int cuMemFree_v2(Address address) {
    return traced(__func__, [&] { return synchronize_all() + free_memory(memory_at(address)); });
}
int cuMemAllocAsync(Address* address, std::size_t bytes, CUstream_st* /*stream*/) {
    return in_context([&] { return allocate(address, bytes); });
}
int cuMemFreeAsync(Address address, CUstream_st* /*stream*/) {
    return in_context([&] { return free_memory(memory_at(address)); });
}
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    return in_context([&] { return answer(free, *total = card_bytes); });
}
int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
    return in_context([&] { return answer(memory, std::malloc(bytes)); });
}
int cuMemFreeHost(void* memory) {
    return in_context([&] { return free_memory(memory); });
}
int cuMemHostRegister_v2(void* /*memory*/, std::size_t /*bytes*/, unsigned /*flags*/) {
    return in_context([] { return success; });
}
int cuMemHostUnregister(void* /*memory*/) {
    return in_context([] { return success; });
}

int cuMemHostGetDevicePointer_v2(Address* address, void* memory, unsigned /*flags*/) {
    return in_context([&] { return answer(address, std::bit_cast<Address>(memory)); });
}

int cuPointerGetAttribute(void* value, int /*attribute*/, Address /*address*/) {
    return in_context([&] { return answer(static_cast<int*>(value), 2); });
}

int cuMemcpyHtoD_v2(Address to, const void* from, std::size_t bytes) {
    return traced(__func__, [&] { return blocking_copy(memory_at(to), from, bytes, cupti::host_to_device); });
}
int cuMemcpyDtoH_v2(void* to, Address from, std::size_t bytes) {
    return traced(__func__, [&] { return blocking_copy(to, memory_at(from), bytes, cupti::device_to_host); });
}

int cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, CUstream_st* stream) {
    return traced(__func__, [&] { return copy(memory_at(to), from, bytes, stream, cupti::host_to_device); });
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, CUstream_st* stream) {
    return traced(__func__, [&] { return copy(to, memory_at(from), bytes, stream, cupti::device_to_host); });
}

// A failure on the card shows only in the calls that follow.
int cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, CUstream_st* stream) {
    return traced(__func__, [&] {
        sticky_status = stand_in_number("STICKY");
        return copy(memory_at(to), memory_at(from), bytes, stream, within_the_card);
    });
}

int cuMemsetD32Async(Address to, unsigned word, std::size_t words, CUstream_st* stream) {
    return traced(__func__, [&] {
        return submit(stream, pick_up_ns, [=](std::int64_t start_ns) {
            std::fill_n(static_cast<unsigned*>(memory_at(to)), words, word);
            return report_work({.kind = cupti::fill_activity, .bytes = words * sizeof word}, start_ns,
                               start_ns + around_a_kernel_ns +
                                   static_cast<std::int64_t>(words * sizeof word) / simulation::bytes_per_ns);
        });
    });
}

int cuStreamCreate(CUstream_st** stream, unsigned /*flags*/) {
    return in_context([&] { return answer(stream, *streams.insert(new CUstream_st).first); });
}
int cuStreamDestroy_v2(CUstream_st* stream) {
    return in_context([&] { return streams.erase(stream) == 0 ? invalid_handle : release(stream); });
}
int cuStreamSynchronize(CUstream_st* stream) {
    return traced(__func__, [&] { return synchronize(stream_of(stream)); });
}
int cuStreamQuery(CUstream_st* stream) {
    return in_context(
        [&] { return stream->gate_is_open || stream->busy_until_ns > clock_ns() ? not_ready : success; });
}

int cuStreamWaitValue32_v2(CUstream_st* stream, Address word, std::uint32_t value, unsigned /*flags*/) {
    return in_context([&] {
        run_held_work(stream_of(stream));
        return answer(&stream_of(stream)->gate_is_open, [=] {
            return std::atomic_ref(*static_cast<std::uint32_t*>(memory_at(word))) >= value;
        });
    });
}

int cuStreamBeginCapture_v2(CUstream_st* stream, int /*mode*/) {
    return traced(__func__, [&] { return answer(&stream->capture, new CUgraph_st); });
}
int cuStreamEndCapture(CUstream_st* stream, CUgraph_st** graph) {
    return traced(__func__, [&] { return answer(graph, std::exchange(stream->capture, nullptr)); });
}
int cuEventCreate(CUevent_st** event, unsigned /*flags*/) {
    return in_context([&] { return answer(event, new CUevent_st); });
}
int cuEventDestroy_v2(CUevent_st* event) {
    return in_context([&] { return release(event); });
}

int cuEventRecord(CUevent_st* event, CUstream_st* stream) {
    return in_context([&] {
        event->stream = stream_of(stream);
        return submit(stream, 0, [event](std::int64_t start_ns) {
            return (event->stamp_ns = start_ns) + after_an_event_ns;
        });
    });
}

int cuEventSynchronize(CUevent_st* event) {
    return in_context([&] { return synchronize(event->stream); });
}
int cuEventQuery(CUevent_st* event) {
    return in_context([&] { return event->stamp_ns > clock_ns() ? not_ready : success; });
}
int cuEventElapsedTime(float* milliseconds, CUevent_st* start, CUevent_st* stop) {
    return in_context([&] { return elapsed_time(milliseconds, *start, *stop); });
}

int cuGraphInstantiateWithFlags(CUgraphExec_st** instance, CUgraph_st* graph, unsigned long long /*flags*/) {
    return traced(
        __func__, [&] { return answer(instance, new CUgraphExec_st{*graph}); },
        3'000 * std::ssize(graph->nodes));
}

int cuGraphUpload(CUgraphExec_st* /*graph*/, CUstream_st* /*stream*/) {
    return in_context([] { return success; });
}

int cuGraphLaunch(CUgraphExec_st* graph, CUstream_st* stream) {
    return traced(__func__, [&] {
        for (const StreamWork& node : graph->nodes) {
            submit(stream, pick_up_ns, node);
        }
        return success;
    });
}

int cuGraphExecDestroy(CUgraphExec_st* graph) {
    return in_context([&] { return release(graph); });
}
int cuGraphDestroy(CUgraph_st* graph) {
    return in_context([&] { return release(graph); });
}

}  // extern "C"
