#include "runner/schedule.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "judge/job_kinds.hpp"
#include "model/workloads.hpp"

namespace tickproof {

namespace {

bool same_block(const Job& one, const Job& other) {
    return !one.block.empty() && one.block == other.block && one.suite == other.suite;
}

// Brings each block's jobs up beside the first of them, keeping their shuffled order.
void gather_blocks(WorkerPlan& plan, std::span<const Job> jobs, int first_index) {
    for (auto next = plan.begin(); next != plan.end();) {
        const Job& leader = jobs[*next++ - first_index];
        next = std::stable_partition(
            next, plan.end(), [&](int index) { return same_block(leader, jobs[index - first_index]); });
    }
}

// Timing a start needs a new process, which can then go on to other jobs. That saves a start and an exit.
bool needs_only_to_be_first(const Job& job) {
    return job.workload.is<workload::Startup>() && !job.cold_caches;
}

// The workers for jobs that need a process of their own, and then one for those that share it.
std::vector<WorkerPlan> order_jobs(WorkerPlan alone, WorkerPlan shared, std::span<const Job> jobs,
                                   int first_index, Random& random) {
    const auto job_at = [&](int index) -> const Job& { return jobs[index - first_index]; };
    shuffle(alone, random);
    gather_blocks(alone, jobs, first_index);
    shuffle(shared, random);
    // They come last, because they can slow the trials that follow.
    std::ranges::stable_partition(shared, std::not_fn(makes_user_events), job_at);
    gather_blocks(shared, jobs, first_index);
    if (const auto first = std::ranges::find_if(alone, needs_only_to_be_first, job_at);
        first != alone.end()) {
        shared.insert(shared.begin(), *first);
        alone.erase(first);
    }
    std::vector<WorkerPlan> plans;
    for (const int index : alone) {
        if (plans.empty() || !same_block(job_at(plans.back().back()), job_at(index))) {
            plans.emplace_back();
        }
        plans.back().push_back(index);
    }
    if (!shared.empty()) {
        plans.push_back(std::move(shared));
    }
    return plans;
}

bool same_case(const Job& one, const Job& other) {
    return std::tie(one.suite, one.name, one.events, one.block, one.processes, one.own_process) ==
           std::tie(other.suite, other.name, other.events, other.block, other.processes, other.own_process);
}

// The jobs of all sides, each once.
struct Cases {
    std::vector<Job> jobs;
    std::vector<std::map<std::size_t, int>> indices;  // of each job: its index on each side that has it

    void add(const Job& job, std::size_t side, int index) {
        std::size_t at = 0;
        while (at < jobs.size() && (indices[at].contains(side) || !same_case(jobs[at], job))) {
            ++at;
        }
        if (at == jobs.size()) {
            jobs.push_back(job);
            indices.emplace_back();
        }
        indices[at][side] = index;
    }
};

}  // namespace

std::vector<WorkerPlan> schedule_round(std::span<const Job> jobs, int first_index, Random& random) {
    std::size_t workers = 1;
    for (const Job& job : jobs) {
        workers = std::max(workers, job.own_process ? 1 : static_cast<std::size_t>(job.processes));
    }
    std::vector<WorkerPlan> shared(workers);
    std::vector<WorkerPlan> alone_before(workers);
    std::map<std::pair<std::string, std::string>, std::size_t> block_offsets;
    int index = first_index;
    for (const Job& job : jobs) {
        std::size_t offset = random() % workers;
        if (!job.block.empty()) {
            offset = block_offsets.try_emplace({job.suite, job.block}, offset).first->second;
        }
        for (int trial = 0; trial < job.processes; ++trial) {
            const std::size_t worker = (offset + trial * workers / job.processes) % workers;
            (job.own_process ? alone_before : shared)[worker].push_back(index);
        }
        ++index;
    }
    std::vector<WorkerPlan> plans;
    for (std::size_t worker = 0; worker < workers; ++worker) {
        std::ranges::move(
            order_jobs(std::move(alone_before[worker]), std::move(shared[worker]), jobs, first_index, random),
            std::back_inserter(plans));
    }
    return plans;
}

std::vector<Turn> schedule_turns(const std::vector<std::vector<Job>>& sides,
                                 const std::vector<int>& first_indices, Random& random) {
    Cases cases;
    for (std::size_t side = 0; side < sides.size(); ++side) {
        int index = first_indices.at(side);
        for (const Job& job : sides[side]) {
            cases.add(job, side, index++);
        }
    }
    std::vector<Turn> turns;
    for (const WorkerPlan& plan : schedule_round(cases.jobs, 0, random)) {
        std::map<std::size_t, WorkerPlan> by_side;
        for (const int at : plan) {
            for (const auto& [side, index] : cases.indices[at]) {
                by_side[side].push_back(index);
            }
        }
        for (auto& [side, own] : by_side) {
            turns.push_back({side, std::move(own)});
        }
        shuffle(std::span(turns).last(by_side.size()), random);
    }
    return turns;
}

}  // namespace tickproof
