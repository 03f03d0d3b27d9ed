#include <algorithm>

#include "queueing.hpp"

namespace tickproof::suites::queueing {
namespace {

Job gain_job(std::string name, Timing timing, const Profile& profile, const std::string& standard) {
    timing.warmup_blocks = std::max(1, timing.depth / static_cast<int>(timing.variants.size()));
    return {.name = std::move(name),
            .workload = workload::Gain{standard.empty() ? "" : "-cl-std=CL" + standard},
            .timing = std::move(timing),
            .processes = profile.processes};
}

}  // namespace

Jobs plan(const Planning& planning) {
    if (planning.round != 1) {
        return planning.round == 0 && planning.profile.long_queue_ns > 0 ? Jobs{calibration_job()} : Jobs{};
    }
    const Device& device = planning.readings.device();
    const Profile& profile = planning.profile;
    // Far beyond a GPU's cache, and a fraction of a millisecond on either kind of device.
    const std::int64_t large = std::min((device.kind == DeviceKind::gpu ? 32 : 1) * mebibyte,
                                        std::min(device.memory_bytes / 64, device.max_buffer_bytes / 8));
    const std::string standard = is_cuda(device) ? "" : "1.2";
    const Variant big{large};
    const Variant small{large / 64};
    Jobs jobs = long_queue_jobs(planning);
    for (const Mode mode : modes) {
        for (const bool shuffled : {false, true}) {
            const Timing mix{.variants = {big, big, big, big, small, small, small, small},
                             .mode = mode,
                             .depth = mix_length,
                             .shuffled = shuffled,
                             .blocks = 5 * profile.effort,
                             .budget_ns = 30 * millisecond * profile.effort};
            const std::string name = fmt::format("mix/{}/{}", name_of(mode), shuffled ? "random" : "ordered");
            jobs.push_back(gain_job(standard.empty() ? name : name + "/1.2", mix, profile, standard));
            if (device.newest_c > "1.2") {
                jobs.push_back(gain_job(name + "/newest", mix, profile, device.newest_c));
            }
        }
    }
    // The floor: the best rate that the host clock shows, in the caches and out of them, and the cost of a
    // launch.
    for (const std::int64_t pixels : {large, large / 16, kibibyte}) {
        jobs.push_back(gain_job(fmt::format("floor/{}", pixels),
                                {.variants = {{pixels}}, .mode = Mode::batched, .depth = 8, .blocks = 24},
                                profile, standard));
    }
    // Longer than an enqueue call, or the queue would never fill.
    for (const int depth : depths) {
        jobs.push_back(gain_job(fmt::format("depth/{}", depth),
                                {.variants = {{large / 8}},
                                 .mode = Mode::batched,
                                 .depth = depth,
                                 .blocks = std::max(64, 2 * depth)},
                                profile, standard));
    }
    return jobs;
}

}  // namespace tickproof::suites::queueing
