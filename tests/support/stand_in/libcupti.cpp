// A stand-in for CUPTI's callbacks and activity records. STAND_IN_CUPTI is `held`, for another profiler,
// `zero`, for records without times, `backwards`, for ends before starts, or `drop`, for lost records.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "support/stand_in/settings.hpp"
#include "support/stand_in/tool.hpp"

using namespace tickproof::cupti;

namespace {

constexpr int invalid_parameter = 1;
constexpr int no_more_records = 12;
constexpr int not_registered = 7;

// Real records are longer than the part that tickproof declares.
constexpr std::size_t record_bytes = 216;

// A callback's number is its place here, from 1.
const std::array<std::vector<std::string_view>, 2> call_names{
    {{"cuDevicePrimaryCtxRetain", "cuCtxSynchronize", "cuModuleLoadDataEx", "cuModuleGetFunction",
      "cuLaunchKernel", "cuMemAlloc_v2", "cuMemFree_v2", "cuMemcpyHtoD_v2", "cuMemcpyDtoH_v2",
      "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2", "cuMemcpyDtoDAsync_v2", "cuMemsetD32Async",
      "cuStreamSynchronize", "cuStreamBeginCapture_v2", "cuStreamEndCapture", "cuGraphInstantiateWithFlags",
      "cuGraphLaunch", "cuLaunchHostFunc"},
     {"cudaLaunchKernel_v7000", "cudaDeviceSynchronize_v3020", "cudaGetLastError_v3020"}}};

// Never destroyed, since exit handlers flush.
struct State {
    std::mutex lock;
    Callback subscriber = nullptr;
    std::set<std::array<std::uint32_t, 2>> callbacks;  // by domain and number
    std::set<std::uint32_t> kinds;
    BufferRequest request_buffer = nullptr;
    BufferReturn return_buffer = nullptr;
    std::vector<CardWork> pending;
    std::size_t dropped = 0;
    std::string mode = stand_in_setting("CUPTI");
};
State& state = *new State;

Tool& tool() {
    static Tool* const attached =
        reinterpret_cast<Tool* (*)()>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "attached_tool"))();
    return *attached;
}

void note_work(const CardWork& work) {
    const std::scoped_lock lock(state.lock);
    if (state.mode == "drop" && work.correlation % 2 == 0) {
        ++state.dropped;
    } else if (state.kinds.contains(work.kind)) {
        state.pending.push_back(work);
    }
}

void call_back(std::uint32_t domain, std::uint32_t number, const void* data) {
    if (state.callbacks.contains({domain, number})) {
        state.subscriber(nullptr, domain, number, data);
    }
}

void note_call(std::uint32_t domain, const CallbackData& call) {
    const std::vector<std::string_view>& names = call_names.at(domain - 1);
    call_back(domain, std::ranges::find(names, call.function) - names.begin() + 1, &call);
}

void write_record(const CardWork& work, std::uint8_t* place) {
    std::array<std::uint64_t, 2> times{static_cast<std::uint64_t>(work.start_ns),
                                       static_cast<std::uint64_t>(work.end_ns)};
    if (state.mode == "zero" || work.end_ns > tool().clock_ns()) {
        times = {};
    } else if (state.mode == "backwards") {
        std::swap(times[0], times[1]);
    }
    std::memset(place, 0xEE, record_bytes);
    if (work.kind == kernel_activity) {
        const KernelActivity record{.kind = work.kind,
                                    .registers = 16,
                                    .start_ns = times[0],
                                    .end_ns = times[1],
                                    .context = 1,
                                    .stream = work.stream,
                                    .dimensions = work.dimensions,
                                    .correlation = work.correlation,
                                    .name = work.kernel};
        std::memcpy(place, &record, sizeof record);
    } else {
        const TransferActivity record{work.kind, work.direction, work.bytes,      times[0], times[1], 0,
                                      1,         work.stream,    work.correlation};
        std::memcpy(place, &record, sizeof record);
    }
}

}  // namespace

extern "C" {

#define DECLARE_CALL(name, ...) int name(__VA_ARGS__);
TICKPROOF_CUPTI_CALLS(DECLARE_CALL)

int cuptiGetResultString(int /*status*/, const char** name) {
    *name = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return 0;
}

int cuptiSubscribe(CUpti_Subscriber_st** /*subscriber*/, Callback callback, void* /*data*/) {
    if (state.mode == "held" || state.subscriber != nullptr) {
        return another_subscriber;
    }
    state.subscriber = callback;
    tool().on_call = note_call;
    tool().on_resource = [](std::uint32_t number) { call_back(resource_domain, number, nullptr); };
    return 0;
}

int cuptiGetCallbackName(std::uint32_t domain, std::uint32_t number, const char** name) {
    if (number == 0 || number > call_names.at(domain - 1).size()) {
        return invalid_parameter;
    }
    *name = call_names.at(domain - 1)[number - 1].data();
    return 0;
}

int cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_Subscriber_st* /*subscriber*/, std::uint32_t domain,
                        std::uint32_t number) {
    state.callbacks.insert({domain, number});
    return 0;
}

int cuptiActivityRegisterTimestampCallback(Clock /*timestamp*/) {
    return 0;
}

// A second profiler that does not subscribe takes the records from the first.
int cuptiActivityRegisterCallbacks(BufferRequest request, BufferReturn complete) {
    state.request_buffer = request;
    state.return_buffer = complete;
    return state.mode == "held" ? another_subscriber : 0;
}

int cuptiActivityEnable(std::uint32_t kind) {
    state.kinds.insert(kind);
    tool().on_work = note_work;
    return 0;
}

int cuptiActivityDisable(std::uint32_t kind) {
    const std::scoped_lock lock(state.lock);
    state.kinds.erase(kind);
    return 0;
}

// It does not wait for the card. Only a forced flush gives up work that still runs, without its times.
int cuptiActivityFlushAll(std::uint32_t flags) {
    if (state.request_buffer == nullptr) {
        return not_registered;
    }
    std::vector<CardWork> ready;
    {
        const std::scoped_lock lock(state.lock);
        const std::int64_t now_ns = tool().clock_ns();
        if (flags == forced_flush ||
            std::ranges::all_of(state.pending, [&](const CardWork& work) { return work.end_ns <= now_ns; })) {
            ready = std::exchange(state.pending, {});
        }
    }
    for (auto next = ready.begin(); next != ready.end();) {
        std::uint8_t* buffer = nullptr;
        std::size_t bytes = 0;
        std::size_t most_records = 0;
        state.request_buffer(&buffer, &bytes, &most_records);
        std::size_t filled = 0;
        for (; next != ready.end() && filled + record_bytes <= bytes; filled += record_bytes) {
            write_record(*next++, buffer + filled);
        }
        state.return_buffer(nullptr, 0, buffer, bytes, filled);
        tool().flushed = true;
    }
    return 0;
}

int cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled_bytes, std::uint32_t** record) {
    std::uint8_t* next =
        *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes;
    *record = reinterpret_cast<std::uint32_t*>(next);
    return next < buffer + filled_bytes ? 0 : no_more_records;
}

int cuptiActivityGetNumDroppedRecords(CUctx_st* /*context*/, std::uint32_t /*stream*/, std::size_t* dropped) {
    const std::scoped_lock lock(state.lock);
    *dropped = std::exchange(state.dropped, 0);
    return 0;
}

}  // extern "C"
