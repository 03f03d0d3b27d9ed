// What the device did. Each activity record completes the record of the call that enqueued it.

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "system/time.hpp"
#include "tools/trace/injection/injection.hpp"

namespace tickproof::cupti {
namespace {

// About 5,000 launches.
constexpr std::size_t buffer_bytes = 1 << 20;

// A record does not say which module its kernel is from. Resources tell most builds apart, and the driver's
// handles the rest, numbered in the order of their first launch. A graph's kernels have no handle.
const KnownKernel& identify(const KernelActivity& kernel, const void* function) {
    const char* symbol = kernel.name == nullptr ? "unknown" : kernel.name;
    const std::array<std::uint32_t, 2> resources{kernel.registers, kernel.static_shared_bytes};
    const std::uint64_t identity = hash_of_value(resources, hash_of(symbol));
    KernelBuilds& known = injection().kernels[hash_of_value(kernel.context, identity)];
    const std::size_t number =
        function == nullptr ? 0
                            : known.by_function.try_emplace(function, known.by_function.size()).first->second;
    while (known.builds.size() <= number) {
        const std::size_t next = known.builds.size();
        const std::string detail = std::to_string(resources[0]) + " registers, " +
                                   std::to_string(resources[1]) + " B shared" +
                                   (next == 0 ? "" : ", module " + std::to_string(next + 1));
        known.builds.push_back(
            {intern_kernel(symbol), injection().journal.intern(detail), hash_of_value(next, identity)});
    }
    return known.builds[number];
}

// Times of zero were not collected, as for a command that still ran when its process ended.
void set_times(TraceRecord& record, std::uint64_t start_ns, std::uint64_t end_ns, std::int64_t seen_ns) {
    const bool awaited = record.has(TraceRecord::waited_alone) && end_ns != 0 &&
                         start_ns >= static_cast<std::uint64_t>(record.begin_ns) &&
                         end_ns <= static_cast<std::uint64_t>(record.done_ns);
    if (!awaited) {
        record.flags &= ~TraceRecord::waited_alone;
        record.wait_ns = 0;
        record.done_ns = seen_ns;
    }
    record.stamps = {0, 0, start_ns, end_ns};
    record.flags |= start_ns != 0 && end_ns != 0 ? TraceRecord::stamped : 0;
}

// `command` has what only this kind of activity says.
template <typename Activity>
void complete(const Activity& activity, std::uint32_t correlation, const TraceRecord& command) {
    Injection& state = injection();
    TraceRecord* own = state.call_of(correlation).record.get();
    const bool first = own != nullptr && own->kind == TraceKind::enqueue;
    TraceRecord record = own != nullptr ? *own : TraceRecord{};
    if (!first) {
        record.flags = TraceRecord::from_cupti;
        record.status = 0;
        record.cuda_flags = TraceRecord::shared_call;
    }
    record.kind = command.kind;
    record.queue = activity.stream;
    record.device = activity.device < state.devices.size() ? state.devices[activity.device] : 0;
    record.subject = command.subject;
    record.size = command.size;
    record.sample = command.sample;
    record.detail = command.detail;
    set_times(record, activity.start_ns, activity.end_ns, host_now_ns());
    if (first) {
        *own = record;
    } else {
        state.journal.append(record);
    }
}

void take_kernel(const KernelActivity& kernel) {
    const KnownKernel& known = identify(kernel, injection().call_of(kernel.correlation).function);
    complete(kernel, kernel.correlation,
             {.kind = TraceKind::kernel,
              .subject = known.name,
              .size = threads_of(kernel.dimensions),
              .sample = known.build,
              .detail = known.detail});
}

TraceKind kind_of(const TransferActivity& transfer) {
    if (transfer.kind == fill_activity) {
        return TraceKind::fill;
    }
    if (transfer.direction == host_to_device || transfer.direction == host_to_array) {
        return TraceKind::write;
    }
    return transfer.direction == device_to_host || transfer.direction == array_to_host ? TraceKind::read
                                                                                       : TraceKind::copy;
}

// A record begins with its kind. The caller holds the mutex.
void take_activity(const std::uint32_t* kind) {
    if (*kind == kernel_activity) {
        take_kernel(*reinterpret_cast<const KernelActivity*>(kind));
    } else if (*kind == copy_activity || *kind == fill_activity || *kind == peer_copy_activity) {
        const auto& transfer = *reinterpret_cast<const TransferActivity*>(kind);
        complete(transfer,
                 *kind == peer_copy_activity ? reinterpret_cast<const PeerCopyActivity*>(kind)->correlation
                                             : transfer.correlation,
                 {.kind = kind_of(transfer), .size = transfer.bytes});
    }
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
    *bytes = *buffer == nullptr ? 0 : buffer_bytes;
    *most_records = 0;
}

void take_buffer(CUctx_st* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t filled_bytes) {
    Injection& state = injection();
    std::vector<const std::uint32_t*> records;
    std::uint32_t* record = nullptr;
    while (filled_bytes > 0 && state.cupti.cuptiActivityGetNextRecord(buffer, filled_bytes, &record) == 0) {
        records.push_back(record);
    }
    {
        // Once for all, or the launching thread would sleep on the mutex at every other record.
        const std::lock_guard lock(state.mutex);
        std::ranges::for_each(records, take_activity);
    }
    std::free(buffer);
    if (std::size_t dropped = 0;
        state.cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == 0 && dropped > 0) {
        const std::lock_guard lock(state.mutex);
        state.journal.append({.kind = TraceKind::dropped, .size = dropped});
    }
}

}  // namespace

std::uint32_t intern_kernel(const char* symbol) {
    // A plain name such as "f" would be taken for a type.
    const std::unique_ptr<char, void (*)(void*)> readable(
        std::string_view(symbol).starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                                   : nullptr,
        std::free);
    return injection().journal.intern(readable ? readable.get() : symbol);
}

int trace_activities() {
    const Library& cupti = injection().cupti;
    // By default CUPTI maps the card's clock onto CLOCK_REALTIME, which may step.
    int status = cupti.cuptiActivityRegisterTimestampCallback(
        [] { return static_cast<std::uint64_t>(host_now_ns()); });
    status = status != 0 ? status : cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (const std::uint32_t kind : {kernel_activity, copy_activity, fill_activity, peer_copy_activity}) {
        status = status != 0 ? status : cupti.cuptiActivityEnable(kind);
    }
    return status;
}

}  // namespace tickproof::cupti
