// mad_sat on long must give x * y + z, or the nearest long where that is out of range.

#include "device.hpp"

int main(int argc, char** argv) {
    struct Case {
        cl_long x, y, z, right, found;
    };
    std::array cases{Case{2, 3, 4, 10}, Case{-1, 0, 1, 1}, Case{2, 1, CL_LONG_MAX, CL_LONG_MAX},
                     Case{64, -1, -CL_LONG_MAX, CL_LONG_MIN}};
    const char* source = R"(
        kernel void run(global long* data) {
            global long* own = data + 5 * get_global_id(0);
            own[4] = mad_sat(own[0], own[1], own[2]);
        })";
    Device(argc, argv).run(source, cases, cases.size());

    bool faulty = false;
    for (const auto& [x, y, z, right, found] : cases) {
        std::printf("mad_sat(%ld, %ld, %ld) gave %ld, and should give %ld.\n", x, y, z, found, right);
        faulty = faulty || found != right;
    }
    return verdict(faulty);
}
