// A marker is a command, so it has a QUEUED stamp, which cannot lie before that of an earlier command.

#include "device.hpp"

int main(int argc, char** argv) {
    const Device device(argc, argv);
    cl_uint word = 0;
    const Owned<cl_event> launch = device.run("kernel void run(global uint* data) { *data = 1; }", word);
    cl_event handle = nullptr;
    check(clEnqueueMarkerWithWaitList(device.queue(), 0, nullptr, &handle), "enqueue a marker");
    const Owned<cl_event> marker(handle, clReleaseEvent);

    const cl_ulong launch_ns = stamp_ns(launch, CL_PROFILING_COMMAND_QUEUED);
    const cl_ulong marker_ns = stamp_ns(marker, CL_PROFILING_COMMAND_QUEUED);
    std::printf("A launch was queued at %lu ns, and the marker after it at %lu ns.\n", launch_ns, marker_ns);
    return verdict(marker_ns < launch_ns);
}
