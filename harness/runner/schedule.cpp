#include "runner/schedule.hpp"

#include <algorithm>

namespace tickproof {

std::vector<Shift> schedule_round(std::span<const Job> jobs, int first_index, Random& random) {
    std::size_t workers = 1;
    for (const Job& job : jobs) {
        workers = std::max(workers, job.own_process ? 1 : static_cast<std::size_t>(job.processes));
    }
    std::vector<Shift> shared(workers);
    std::vector<Shift> alone_before(workers);
    int index = first_index;
    for (const Job& job : jobs) {
        const std::size_t offset = random() % workers;
        for (int trial = 0; trial < job.processes; ++trial) {
            const std::size_t worker = (offset + trial * workers / job.processes) % workers;
            (job.own_process ? alone_before : shared)[worker].push_back(index);
        }
        ++index;
    }
    std::vector<Shift> shifts;
    for (std::size_t worker = 0; worker < workers; ++worker) {
        shuffle(alone_before[worker], random);
        for (const int job : alone_before[worker]) {
            shifts.push_back({job});
        }
        shuffle(shared[worker], random);
        if (!shared[worker].empty()) {
            shifts.push_back(std::move(shared[worker]));
        }
    }
    return shifts;
}

}  // namespace tickproof
