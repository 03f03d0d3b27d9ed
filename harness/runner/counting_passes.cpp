#include "runner/counting_passes.hpp"

#include <algorithm>

#include "counters/gpu/counters.hpp"

namespace tickproof {
namespace {

Job repeat_counting(Job job, const Events& pass) {
    // The fewest that show a spread and an odd one out.
    constexpr int counting_processes = 3;
    job.events = pass;
    job.counting_pass = true;
    job.processes = std::min(job.processes, counting_processes);
    job.timing.context_age_ns = 0;
    return job;
}

}  // namespace

std::vector<Job> assign_passes(std::vector<Job>& jobs, const std::vector<Events>& passes,
                               Reach (*reach_of)(const Job&)) {
    std::vector<Job> repeats;
    for (Job& job : jobs) {
        const Reach reach = reach_of(job);
        for (const Events& pass : passes) {
            const bool on_gpu = is_gpu_event(pass.front());
            if (reach == Reach::none || (on_gpu && reach == Reach::host)) {
                continue;
            }
            // A job's own events may fill the PMU, and the GPU's sampler is kept out of trials that time.
            if (!on_gpu && job.events.empty()) {
                job.events = pass;
            } else {
                repeats.push_back(repeat_counting(job, pass));
            }
        }
    }
    return repeats;
}

}  // namespace tickproof
