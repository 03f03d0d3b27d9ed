// A stand-in for CUPTI's activity API. STAND_IN_CUPTI is `held`, for another profiler, or `zero`, for records
// without times.
#include <dlfcn.h>

#include <cstring>
#include <vector>

#include "device/cuda/calls.hpp"
#include "support/stand_in/settings.hpp"

using tickproof::cuda::KernelRecord;

namespace {

constexpr int no_more_records = 12;
constexpr int another_subscriber = 39;

void (*request_buffer)(std::uint8_t**, std::size_t*, std::size_t*) = nullptr;
void (*complete_buffer)(CUctx_st*, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) = nullptr;
std::vector<KernelRecord> pending_records;

void note_kernel(std::int64_t start_ns, std::int64_t end_ns) {
    static const std::uint64_t collected = stand_in_setting("CUPTI") == "zero" ? 0 : 1;
    pending_records.push_back({.kind = tickproof::cuda::concurrent_kernel_records,
                               .start_ns = collected * start_ns,
                               .end_ns = collected * end_ns});
}

}  // namespace

extern "C" {

int cuptiGetResultString(int /*status*/, const char** name) {
    *name = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return 0;
}

int cuptiActivityRegisterTimestampCallback(std::uint64_t (* /*timestamp*/)()) {
    return 0;
}

int cuptiActivityRegisterCallbacks(decltype(request_buffer) request, decltype(complete_buffer) complete) {
    request_buffer = request;
    complete_buffer = complete;
    return stand_in_setting("CUPTI") == "held" ? another_subscriber : 0;
}

int cuptiActivityEnable(std::uint32_t /*kind*/) {
    reinterpret_cast<void (*)(decltype(&note_kernel))>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "observe_kernels"))(note_kernel);
    return 0;
}

int cuptiActivityFlushAll(std::uint32_t /*flags*/) {
    for (const KernelRecord& record : pending_records) {
        std::uint8_t* buffer = nullptr;
        std::size_t bytes = 0;
        std::size_t most_records = 0;
        request_buffer(&buffer, &bytes, &most_records);
        std::memcpy(buffer, &record, sizeof record);
        complete_buffer(nullptr, 0, buffer, bytes, sizeof record);
    }
    pending_records.clear();
    return 0;
}

int cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled_bytes, KernelRecord** record) {
    *record = *record == nullptr ? reinterpret_cast<KernelRecord*>(buffer) : *record + 1;
    return reinterpret_cast<std::uint8_t*>(*record) < buffer + filled_bytes ? 0 : no_more_records;
}

}  // extern "C"
