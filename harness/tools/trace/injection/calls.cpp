// The program's calls of the runtime and the driver. The runtime calls the driver, so they nest.

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "system/time.hpp"
#include "tools/trace/injection/injection.hpp"

namespace tickproof::cupti {
namespace {

enum class Parameters : std::uint8_t { unknown, driver_launch, runtime_launch, configured_launch };

struct CallType {
    TraceKind kind = TraceKind::unused;
    Parameters parameters = Parameters::unknown;
    int captures = 0;  // how it changes the number under way
};

// By how the name begins after "cu" or "cuda", since each release adds versions. The first match counts.
constexpr auto call_types = std::to_array<std::pair<std::string_view, CallType>>({
    {"LaunchKernel", {TraceKind::kernel}},
    {"LaunchCooperativeKernelMulti", {}},
    {"LaunchCooperativeKernel", {TraceKind::kernel}},
    {"GraphLaunch", {TraceKind::graph}},
    {"MemcpyHtoD", {TraceKind::write}},
    {"MemcpyDtoH", {TraceKind::read}},
    {"Memcpy", {TraceKind::copy}},
    {"Memset", {TraceKind::fill}},
    {"StreamBeginCapture", {.kind = TraceKind::start_up, .captures = 1}},
    {"StreamEndCapture", {.kind = TraceKind::start_up, .captures = -1}},
    {"StreamSynchronize", {TraceKind::wait}},
    {"EventSynchronize", {TraceKind::wait}},
    {"CtxSynchronize", {TraceKind::wait}},
    {"DeviceSynchronize", {TraceKind::wait}},
    {"ModuleLoad", {TraceKind::build}},
    {"LibraryLoad", {TraceKind::build}},
    {"LinkAdd", {TraceKind::build}},
    {"LinkComplete", {TraceKind::build}},
    {"GraphInstantiate", {TraceKind::build}},
    {"ModuleGetFunction", {TraceKind::create_kernel}},
    {"CtxCreate", {TraceKind::start_up}},
    {"DevicePrimaryCtxRetain", {TraceKind::start_up}},
    {"InitDevice", {TraceKind::start_up}},
    {"Malloc", {TraceKind::allocate}},
    {"Free", {TraceKind::allocate}},
    {"HostAlloc", {TraceKind::allocate}},
    {"HostRegister", {TraceKind::allocate}},
    {"MemAlloc", {TraceKind::allocate}},
    {"MemFree", {TraceKind::allocate}},
    {"MemHostAlloc", {TraceKind::allocate}},
    {"MemHostRegister", {TraceKind::allocate}},
    {"MemCreate", {TraceKind::allocate}},
    {"MemMap", {TraceKind::allocate}},
    {"MemSetAccess", {TraceKind::allocate}},
});

// Over twice as many as either domain has in CUDA 13.
constexpr std::uint32_t most_callbacks = 2048;
std::array<std::array<CallType, most_callbacks>, 2> types_by_number;

CallType& type_of(std::uint32_t domain, std::uint32_t number) {
    return types_by_number.at(domain == runtime_domain ? 1 : 0).at(number % most_callbacks);
}

// Only of versions whose layout is known.
Parameters parameters_of(std::string_view name) {
    const auto is = [name](const std::string& call, const char* version = "") {
        return name == call + version || name == call + "_ptsz" + version;
    };
    if (is("cuLaunchKernel") || is("cuLaunchCooperativeKernel")) {
        return Parameters::driver_launch;
    }
    if (is("cudaLaunchKernel", "_v7000") || is("cudaLaunchCooperativeKernel", "_v9000")) {
        return Parameters::runtime_launch;
    }
    return is("cuLaunchKernelEx") ? Parameters::configured_launch : Parameters::unknown;
}

CallType classify(std::string_view name) {
    std::string_view stem = name.substr(std::min(name.find("cu"), name.size()));
    stem.remove_prefix(stem.starts_with("cuda") ? 4 : std::min<std::size_t>(2, stem.size()));
    const auto* const found =
        std::ranges::find_if(call_types, [stem](const auto& row) { return stem.starts_with(row.first); });
    CallType type = found == call_types.end() ? CallType{} : found->second;
    type.parameters = parameters_of(name);
    return type;
}

bool enqueues(TraceKind kind) {
    return kind == TraceKind::graph || TraceRecord{.kind = kind}.is_command();
}

// Sets the record's size and shape, and gives the driver's handle of the kernel where the call has it.
const void* describe_launch(Parameters layout, const void* parameters, TraceRecord& record) {
    const auto set_shape = [&record](const Dimensions& dimensions, std::uint64_t shared_bytes) {
        record.size = threads_of(dimensions);
        record.offset = hash_of_value(dimensions, shared_bytes);
    };
    if (layout == Parameters::driver_launch) {
        const auto& launch = *static_cast<const DriverLaunch*>(parameters);
        set_shape(launch.dimensions, launch.shared_bytes);
        return launch.function;
    }
    if (layout == Parameters::runtime_launch) {
        const auto& launch = *static_cast<const RuntimeLaunch*>(parameters);
        set_shape(launch.dimensions, launch.shared_bytes);
    } else if (layout == Parameters::configured_launch) {
        const auto& launch = *static_cast<const ConfiguredLaunch*>(parameters);
        if (launch.configuration != nullptr) {
            set_shape(launch.configuration->dimensions, launch.configuration->shared_bytes);
        }
        return launch.function;
    }
    return nullptr;
}

// One thread's calls. It has no destructor, since exit handlers call CUDA after those have run.
struct ThreadCalls {
    std::array<std::int64_t, 8> begin_ns{};  // by depth
    std::size_t depth = 0;
    TraceKind outermost = TraceKind::unused;
    std::uint32_t enqueued = 0;  // the correlation of its latest call that enqueues
    int enqueued_since_wait = 0;
};
thread_local ThreadCalls this_thread;

// Null once it is forgotten. The caller holds the mutex.
TraceRecord* latest_enqueue() {
    return injection().call_of(this_thread.enqueued).record.get();
}

// The record is made now, since a blocking call's activity can arrive before it returns.
void enter_enqueue(const CallType& type, const CallbackData& call, std::int64_t begin_ns) {
    Injection& state = injection();
    const bool nested = this_thread.depth > 0 && enqueues(this_thread.outermost);
    const std::lock_guard lock(state.mutex);
    EnqueuedCall entry;
    if (nested) {
        entry.record = state.call_of(this_thread.enqueued).record;
    } else {
        entry.record = state.journal.append(
            {.kind = TraceKind::enqueue,
             .flags = TraceRecord::from_cupti,
             .thread = layers::thread_id(),
             .begin_ns = begin_ns,
             .returned_ns = begin_ns,
             .call = type.kind,
             .cuda_flags = static_cast<std::uint8_t>(state.captures > 0 ? TraceRecord::captured : 0)});
        this_thread.enqueued = call.correlation;
        ++this_thread.enqueued_since_wait;
    }
    if (entry.record && type.kind == TraceKind::kernel) {
        const void* function = call.parameters == nullptr
                                   ? nullptr
                                   : describe_launch(type.parameters, call.parameters, *entry.record);
        // The runtime has one kernel of a name, whichever handle it uses for that.
        entry.function = nested ? nullptr : function;
    }
    state.remember(call.correlation, std::move(entry));
}

struct CudaError {
    int status = 0;
    const char* name = "CUDA error";
    FailureCause cause = FailureCause::other;
};

CudaError error_of(int status) {
#define TICKPROOF_ERROR_ROW(number, name, cause) CudaError{number, #name, FailureCause::cause},
    static constexpr std::array errors{TICKPROOF_CUDA_ERRORS(TICKPROOF_ERROR_ROW)};
#undef TICKPROOF_ERROR_ROW
    if (const auto* const known = std::ranges::find(errors, status, &CudaError::status);
        known != errors.end()) {
        return *known;
    }
    CudaError error{status};
    auto* const ask = reinterpret_cast<int (*)(int, const char**)>(driver_symbol("cuGetErrorName"));
    if (const char* name = nullptr; ask != nullptr && ask(status, &name) == 0 && name != nullptr) {
        error.name = name;
    }
    return error;
}

// The caller holds the mutex.
void mark_failed(TraceRecord& record, TraceKind kind, const CudaError& error, const CallbackData& call) {
    Injection& state = injection();
    record.call = kind;
    record.status = -error.status;
    record.cause =
        error.cause == FailureCause::shape && kind != TraceKind::kernel ? FailureCause::other : error.cause;
    record.detail = state.journal.intern(error.name);
    // Work that fails on the device shows in whichever call comes next.
    if (record.cause == FailureCause::device) {
        record.subject = state.last_launched.empty() ? 0 : intern_kernel(state.last_launched.c_str());
    } else if (kind == TraceKind::kernel && call.kernel != nullptr) {
        record.subject = intern_kernel(call.kernel);
    }
    record.kind = TraceKind::failed_call;
}

// The wait may be for another stream, which only the command's times will show.
void note_wait(const TraceRecord& wait) {
    TraceRecord* command =
        std::exchange(this_thread.enqueued_since_wait, 0) == 1 ? latest_enqueue() : nullptr;
    if (command != nullptr && command->kind == TraceKind::enqueue && command->call != TraceKind::graph) {
        command->wait_ns = wait.begin_ns;
        command->done_ns = wait.returned_ns;
        command->flags |= TraceRecord::waited_alone;
    }
}

void leave(const CallType& type, const CallbackData& call, std::int64_t begin_ns) {
    const std::int64_t returned_ns = host_now_ns();
    const bool nested = this_thread.depth > 0;
    // What the runtime tries and then does another way is its own affair.
    const int status = nested || call.status == nullptr || *call.status == shutting_down ? 0 : *call.status;
    const CudaError error = status == 0 ? CudaError{} : error_of(status);
    Injection& state = injection();
    const std::lock_guard lock(state.mutex);
    if (enqueues(type.kind)) {
        if (TraceRecord* record = nested && enqueues(this_thread.outermost) ? nullptr : latest_enqueue()) {
            record->returned_ns = returned_ns;
            if (status != 0 && record->kind == TraceKind::enqueue) {
                mark_failed(*record, type.kind, error, call);
            } else if (type.kind == TraceKind::kernel && call.kernel != nullptr) {
                state.last_launched = call.kernel;
            }
        }
        return;
    }
    if (nested && type.kind == this_thread.outermost) {
        return;
    }
    TraceRecord record{.kind = type.kind,
                       .flags = TraceRecord::from_cupti,
                       .thread = layers::thread_id(),
                       .begin_ns = begin_ns,
                       .returned_ns = returned_ns};
    if (status != 0) {
        mark_failed(record, type.kind, error, call);
    } else if (type.kind == TraceKind::wait) {
        note_wait(record);
    }
    state.journal.append(record);
}

// Ending a capture that went wrong fails, and still ends it.
void note_capture(const CallType& type, const CallbackData& call) {
    std::atomic<int>& captures = injection().captures;
    const bool worked = call.status == nullptr || *call.status == 0;
    if (this_thread.depth == 0 && (type.captures > 0 ? worked : captures > 0)) {
        captures += type.captures;
    }
}

}  // namespace

std::uint64_t threads_of(const Dimensions& dimensions) {
    return std::accumulate(dimensions.begin(), dimensions.end(), std::uint64_t{1}, std::multiplies());
}

void on_call(std::uint32_t domain, std::uint32_t number, const CallbackData& call) {
    const CallType& type = type_of(domain, number);
    ThreadCalls& thread = this_thread;
    if (call.site == call_entered) {
        const std::int64_t begin_ns = thread.begin_ns.at(thread.depth % thread.begin_ns.size()) =
            host_now_ns();
        thread.outermost = thread.depth == 0 ? type.kind : thread.outermost;
        if (enqueues(type.kind)) {
            enter_enqueue(type, call, begin_ns);
        }
        ++thread.depth;
    } else if (thread.depth > 0) {  // the call that started the driver was entered unseen
        --thread.depth;
        if (type.captures != 0) {
            note_capture(type, call);
        } else {
            leave(type, call, thread.begin_ns.at(thread.depth % thread.begin_ns.size()));
        }
    }
}

int trace_calls(CUpti_Subscriber_st* subscriber) {
    const Library& cupti = injection().cupti;
    int status = 0;
    for (const std::uint32_t domain : {driver_domain, runtime_domain}) {
        for (std::uint32_t number = 1; number < most_callbacks && status == 0; ++number) {
            const char* name = nullptr;
            if (cupti.cuptiGetCallbackName(domain, number, &name) == 0 && name != nullptr) {
                type_of(domain, number) = classify(name);
            }
            if (type_of(domain, number).kind != TraceKind::unused) {
                status = cupti.cuptiEnableCallback(1, subscriber, domain, number);
            }
        }
    }
    return status;
}

}  // namespace tickproof::cupti
