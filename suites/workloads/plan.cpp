#include <algorithm>

#include "workloads.hpp"

namespace tickproof::suites::workloads {
namespace {

Program gradient(std::string name, std::string title) {
    return {.name = std::move(name),
            .title = std::move(title),
            .size_label = "Unknowns",
            .size_phrase = "{} unknowns",
            .forms = {{"uploaded", "uploaded on every iteration"}, {"resident", "resident"}},
            .smallest = 1 << 10,
            .largest = 1 << 22,
            .growth = 4,
            .bytes = [](std::int64_t rows) { return 128 * rows; }};
}

Program gain(std::string name, std::string title) {
    return {.name = std::move(name),
            .title = std::move(title),
            .size_label = "Side of the picture in pixels",
            .size_phrase = "{0} × {0} pixels",
            .forms = {{"copied", "allocated and copied on every pass"}, {"resident", "resident"}},
            .smallest = 64,
            .largest = 4096,
            .growth = 2,
            .bytes = [](std::int64_t side) { return 12 * side * side; }};
}

}  // namespace

const std::vector<Program>& all_programs() {
    static const std::vector<Program> programs{
        {.name = "sort",
         .title = "Bitonic sort",
         .size_label = "Keys",
         .size_phrase = "{} keys",
         .forms = {{"copied", "copied on every pass"}, {"resident", "resident"}},
         .smallest = 1 << 10,
         .largest = 1 << 24,
         .growth = 4,
         .bytes = [](std::int64_t keys) { return 16 * keys; }},
        {.name = "product",
         .title = "A chain of matrix products",
         .size_label = "Side of the matrices",
         .size_phrase = "{0} × {0}",
         .forms = {{"rebuilt", "built anew at every step"},
                   {"binary", "reloading a cached binary"},
                   {"reused", "reusing one kernel"}},
         .smallest = 128,
         .largest = 2048,
         .growth = 2,
         .bytes = [](std::int64_t side) { return 20 * side * side; },
         .work_growth = 8},
        gradient("cg_csr", "Conjugate gradient on CSR"),
        gradient("cg_padded", "Conjugate gradient on padded rows"),
        gain("gain_buffer", "Image gain on buffers"),
        gain("gain_image", "Image gain on images")};
    return programs;
}

Jobs plan(const Planning& planning) {
    constexpr int most_processes = 12;  // each stores thousands of commands
    constexpr std::int64_t longest_run_ns = 100 * millisecond;
    if (planning.round != 1) {
        return {};
    }
    const Device& device = planning.readings.device();
    const Profile& profile = planning.profile;
    const std::int64_t room_bytes =
        std::min({device.memory_bytes / 8, device.max_buffer_bytes, 64 * mebibyte * profile.effort});
    Jobs jobs;
    for (const Program& program : all_programs()) {
        // The worker climbs the sizes until the next would run too long, so the sweep fits the device's
        // speed.
        Timing timing{.variants = {{program.smallest}},
                      .warmup_blocks = 0,
                      .blocks = 3,
                      .min_blocks = 2,
                      .budget_ns = longest_run_ns * profile.effort / program.work_growth};
        for (std::int64_t size = program.smallest * program.growth;
             size <= program.largest && program.bytes(size) <= room_bytes; size *= program.growth) {
            timing.variants.push_back({size});
        }
        jobs.push_back({.name = program.name,
                        .workload = workload::Program(program.name),
                        .timing = std::move(timing),
                        .processes = std::min(profile.processes / 2, most_processes),
                        // It needs all the kernels that only this suite uses.
                        .slow_to_build = program.name == "cg_csr"});
    }
    return jobs;
}

}  // namespace tickproof::suites::workloads
