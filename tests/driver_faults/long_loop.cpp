// A loop must take all its turns.

#include "device.hpp"

int main(int argc, char** argv) {
    struct {
        cl_uint turns = 100'000;
        cl_uint one = 1;
        cl_uint counted = 0;
    } data;
    // The factor keeps the compiler from replacing the loop with its count.
    const char* source = R"(
        kernel void run(global uint* data) {
            uint counted = 0;
            for (uint turn = 0; turn < data[0]; ++turn) {
                counted = counted * data[1] + 1;
            }
            data[2] = counted;
        })";
    Device(argc, argv).run(source, data);

    std::printf("A loop of %u turns took %u.\n", data.turns, data.counted);
    return verdict(data.counted != data.turns);
}
