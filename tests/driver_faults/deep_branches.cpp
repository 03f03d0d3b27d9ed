// A branch must be obeyed however deeply it is nested. A compiler may turn a long switch into such a nest.

#include <string>

#include "device.hpp"

int main(int argc, char** argv) {
    constexpr cl_uint depth = 100;
    // Work-item N enters N branches, and counts them.
    std::string source = "kernel void run(global uint* data) { const uint item = get_global_id(0);";
    for (cl_uint level = 0; level < depth; ++level) {
        source += "if (item > " + std::to_string(level) + ") { atomic_inc(data + item);";
    }
    source.append(depth + 1, '}');
    std::array<cl_uint, depth> entered{};
    Device(argc, argv).run(source.c_str(), entered, entered.size());

    for (cl_uint item = 0; item < depth; ++item) {
        if (entered.at(item) != item) {
            std::printf("A work-item that should enter %u branches entered %u.\n", item, entered.at(item));
            return verdict(true);
        }
    }
    return verdict(false);
}
