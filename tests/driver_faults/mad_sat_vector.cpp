// mad_sat on a vector of int must not saturate a result that is in range.

#include "device.hpp"

int main(int argc, char** argv) {
    struct {
        cl_int16 x{{1}}, y{{0}}, z{{-2}}, found{};
    } data;
    const char* source =
        "kernel void run(global int16* data) { data[3] = mad_sat(data[0], data[1], data[2]); }";
    Device(argc, argv).run(source, data);

    std::printf("mad_sat(1, 0, -2) gave %d in the first lane of an int16.\n", data.found.s[0]);
    return verdict(data.found.s[0] != -2);
}
