// The stamps of an event must come from a clock, so a launch cannot end as one did a tenth of a second ago.

#include <unistd.h>

#include "device.hpp"

int main(int argc, char** argv) {
    const Device device(argc, argv);
    std::array<cl_ulong, 2> ends_ns{};
    for (cl_ulong& end_ns : ends_ns) {
        cl_uint word = 0;
        const Owned<cl_event> event = device.run("kernel void run(global uint* data) { *data = 1; }", word);
        end_ns = stamp_ns(event, CL_PROFILING_COMMAND_END);
        std::printf("A launch ended at %lu ns.\n", end_ns);
        usleep(100'000);
    }
    return verdict(ends_ns[0] == ends_ns[1]);
}
