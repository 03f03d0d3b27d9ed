#include "device/opencl/events.hpp"

namespace tickproof {

Stamps read_stamps(cl_event event) {
    // Still there after a query that succeeded without writing.
    constexpr cl_ulong unwritten = 0xA5A5'5A5A'A5A5'5A5A;

    Stamps stamps;
    check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof stamps.status, &stamps.status,
                         nullptr),
          "clGetEventInfo");
    for (const Stamp stamp : all_stamps) {
        cl_ulong value = unwritten;
        const cl_profiling_info query = CL_PROFILING_COMMAND_QUEUED + static_cast<cl_uint>(stamp);
        if (clGetEventProfilingInfo(event, query, sizeof value, &value, nullptr) == CL_SUCCESS &&
            value != unwritten) {
            stamps[stamp] = value;
        }
    }
    return stamps;
}

void wait_for_event(cl_event event) {
    check(clWaitForEvents(1, &event), "clWaitForEvents");
}

}  // namespace tickproof
