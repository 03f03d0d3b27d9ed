// Calls of which only the time is of interest.

#include <type_traits>

#include "tools/trace/layer/tracer.hpp"

namespace tickproof::layers {
namespace {

template <TraceKind Kind, auto Entry, typename Function>
struct TimedCall;

template <TraceKind Kind, auto Entry, typename Result, typename... Arguments>
struct TimedCall<Kind, Entry, Result (*)(Arguments...)> {
    static Result call(Arguments... arguments) {
        const std::int64_t begin_ns = now_ns();
        Result result = (next().*Entry)(arguments...);
        if (const TraceRecord record = call_record(Kind, begin_ns);
            record.returned_ns - begin_ns >= shortest_recorded_call_ns) {
            append_record(record);
        }
        return result;
    }
};

template <TraceKind Kind, auto... Entries>
void time_calls(cl_icd_dispatch& table) {
    ((table.*Entries = &TimedCall<Kind, Entries, std::remove_reference_t<decltype(table.*Entries)>>::call),
     ...);
}

}  // namespace

void trace_timed_calls(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    time_calls<TraceKind::start_up, &Table::clGetPlatformIDs, &Table::clGetDeviceIDs, &Table::clCreateContext,
               &Table::clCreateContextFromType>(table);
    time_calls<TraceKind::allocate, &Table::clCreateImage, &Table::clCreateImage2D, &Table::clCreateImage3D,
               &Table::clCreateBufferWithProperties, &Table::clSVMAlloc>(table);
}

}  // namespace tickproof::layers
