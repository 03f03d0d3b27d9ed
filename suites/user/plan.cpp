#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "model/error.hpp"
#include "suite/visits.hpp"
#include "user.hpp"

namespace tickproof::suites::user {
namespace {

// Each visit has new buffers, so that neither side keeps a lucky place in memory.
constexpr int versus_visits = 4;

// Behind a gate, CUDA's events do not hold the host's launch call, and scatter a tenth as much.
TimingMethod method_for(const Device& device) {
    return is_cuda(device) ? TimingMethod::gated : TimingMethod::events;
}

// Starting a process costs more than its trials, and five give an interval of 1.24 standard deviations.
int processes_for(const Profile& profile) {
    return profile.effort == 1 ? 5 : profile.processes;
}

// The point's kernels in order, each followed by the variants in `after_each`.
Job job_of(const workload::UserKernel& user, const char* name, const Planning& planning, Timing timing,
           const std::vector<Variant>& after_each = {}) {
    const Point point{user};
    timing.variants.clear();
    for (std::size_t launch = 0; launch < std::max<std::size_t>(1, user.launches.size()); ++launch) {
        timing.variants.push_back({.size = std::atoll(point.value_of("size").value_or("0").c_str())});
        timing.variants.insert(timing.variants.end(), after_each.begin(), after_each.end());
    }
    timing.shuffled = user.launches.empty() && !user.cold;
    timing.method = method_for(planning.readings.device());
    timing.blocks *= planning.profile.effort;
    timing.budget_ns *= planning.profile.effort;
    timing.patience_ns = 10 * timing.budget_ns;
    return {.name = fmt::format("{}/{}", point.id(), name),
            .workload = user,
            .timing = std::move(timing),
            .processes = processes_for(planning.profile),
            .uncounted = true};
}

void add_point(Jobs& jobs, workload::UserKernel user, const Planning& planning) {
    const bool versus = !planning.readings.plan().versus.empty();
    const std::size_t first = jobs.size();
    const workload::UserKernel holder = user;
    user.description = user.source = "";
    user.ingredients = user.ingredient_checksums = {};

    const int visits = versus && user.refusal.empty() ? versus_visits : 1;
    Job warm = job_of(user, "warm", planning,
                      {.blocks = 400 / visits,
                       .min_blocks = 3 * fewest_runs_to_classify / 2,
                       .budget_ns = 20 * millisecond / visits},
                      {{.kind = VariantKind::reference}});
    warm.block = versus ? "size " + Point{user}.value_of("size").value_or("") : "";
    warm.processes = user.refusal.empty() ? warm.processes : 1;
    visits > 1 ? add_visits(jobs, warm, visits) : jobs.push_back(warm);
    jobs[first].workload = holder;
    if (!user.refusal.empty()) {
        return;
    }
    // Alone, or the counts would include the reference's launches.
    if (!user.is_sweep() || !planning.readings.named_events().empty()) {
        jobs.push_back(job_of(user, "counted", planning,
                              {.warmup_blocks = 1, .blocks = 200, .budget_ns = 2 * millisecond}));
        jobs.back().uncounted = false;
    }
    user.cold = true;
    jobs.push_back(job_of(user, "cold", planning,
                          {.warmup_blocks = 1, .blocks = 20, .min_blocks = 4, .budget_ns = 8 * millisecond}));
    jobs.back().timing.variants.insert(jobs.back().timing.variants.end(), 2, {.kind = VariantKind::flush});
}

void require_counterparts(const std::vector<workload::UserKernel>& points) {
    for (const workload::UserKernel& one : points) {
        if (std::ranges::any_of(points, [&](const workload::UserKernel& other) {
                return one.label != other.label && are_counterparts(one, other);
            })) {
            return;
        }
    }
    throw Error(fmt::format("set {} against {}", points.back().file, points.front().file),
                "they have no point in common", "Give both files the same `sizes`.");
}

// Opening the GPU's counters takes longer than timing a point, so only each contest's winner is counted.
Jobs traffic_jobs(const Points& points, const Planning& planning) {
    Jobs jobs;
    for (const std::vector<const Point*>& contest : contests(points)) {
        const Point& point = *contest.front();
        if (point.user.bytes > 0 && planning.readings.device().kind == DeviceKind::gpu &&
            !point.warm->trials.front().trial->labels.contains("restored")) {
            workload::UserKernel user = point.user;
            user.description = user.source = "";
            user.ingredients = user.ingredient_checksums = {};
            Job& job = jobs.emplace_back(
                job_of(user, "traffic", planning, {.blocks = 200, .budget_ns = 5 * millisecond}));
            job.events = {traffic_events.begin(), traffic_events.end()};
            job.processes = 1;
            job.own_process = true;
            job.block = "traffic";
        }
    }
    return jobs;
}

// How many more processes fit into what is left of --precision-time.
int processes_in_time(const Readings& readings) {
    std::set<int> processes;
    std::int64_t spent_ns = 0;
    std::int64_t first_ns = 0;
    for (const Reading& reading : readings.of(bias_job)) {
        if (reading.job->round > main_round) {
            first_ns = processes.empty() ? reading.trial->begin_ns : first_ns;
            processes.insert(reading.trial->process);
        }
    }
    for (const Reading& reading : readings.starting("")) {
        spent_ns = processes.empty() ? 0 : std::max(spent_ns, reading.trial->end_ns - first_ns);
    }
    const double left_ns = readings.plan().precision_time_s * second - static_cast<double>(spent_ns);
    // Until some have shown it, as long as one takes to start on a GPU.
    const double each_ns = processes.empty()
                               ? second / 2.0
                               : static_cast<double>(spent_ns) / static_cast<double>(processes.size());
    constexpr double most_in_all = 200;
    return static_cast<int>(std::clamp(left_ns / each_ns, 0.0,
                                       std::max(0.0, most_in_all - static_cast<double>(processes.size()))));
}

// Both sides of --versus go on together, so that their ratio stays paired.
Jobs precision_jobs(const Points& points, const Planning& planning) {
    const Readings& readings = planning.readings;
    std::set<std::string> wanted;  // cases, or their blocks
    const auto group_of = [](const Job& job) { return job.block.empty() ? case_name(job) : job.block; };
    int processes = 0;
    for (const Point& point : points) {
        // More of a case that fails would only fail again.
        if (point.time_ns() && std::ssize(point.warm->raw_ns) == point.warm->planned_processes) {
            if (const int more = more_processes(point.warm->corrected().value(), readings.plan().precision);
                more > 0) {
                wanted.insert(group_of(*point.warm->trials.front().job));
                processes = std::max(processes, more);
            }
        }
    }
    processes = std::min(processes, processes_in_time(readings));
    Jobs jobs;
    for (const Job* job : readings.jobs()) {
        if (processes > 0 && job->round == main_round &&
            (job->name == bias_job || wanted.contains(group_of(*job)))) {
            jobs.emplace_back(*job).processes = processes;
        }
    }
    return jobs;
}

}  // namespace

int more_processes(const Estimate& time_ns, double precision) {
    const auto count = static_cast<double>(time_ns.per_process.size());
    const double excess = margin_of(time_ns) / (precision * time_ns.value);
    // The rest of the interval is the correction's own error, which no process narrows.
    if (margin_of(estimate_positive(time_ns.per_process)) < margin_of(time_ns) / 2) {
        return 0;
    }
    // Few looks, and none that is more than twice as far on: each is a chance to stop on a lucky interval.
    return excess <= 1 ? 0
                       : static_cast<int>(std::clamp(std::ceil(count * (excess * excess - 1)),
                                                     std::ceil(count / 2), count));
}

Jobs plan_points(const std::vector<workload::UserKernel>& points, const Planning& planning) {
    if (!planning.readings.plan().versus.empty()) {
        require_counterparts(points);
    }
    // Microseconds on any device, so no process is spent on calibration.
    Jobs jobs{{.name = bias_job,
               .workload = workload::Chain{.own_clock = true},
               .timing = {.variants = {{.size = 256}, {.size = 1024}, {.size = 4096}},
                          .warmup_blocks = 5,
                          .blocks = 50 * planning.profile.effort,
                          .method = method_for(planning.readings.device())},
               .processes = processes_for(planning.profile),
               .uncounted = true}};
    for (const workload::UserKernel& point : points) {
        if (point.point.empty()) {
            jobs.push_back({.name = point.label + "/file", .workload = point, .uncounted = true});
        } else {
            add_point(jobs, point, planning);
        }
    }
    // So that a night of many points stays small on disk.
    constexpr std::size_t few_points = 16;
    constexpr int processes_for_many = 12;
    for (Job& job : jobs) {
        job.processes =
            points.size() > few_points ? std::min(job.processes, processes_for_many) : job.processes;
    }
    std::ranges::move(peak_jobs(points, planning), std::back_inserter(jobs));
    return jobs;
}

Jobs plan_later_rounds(const Planning& planning) {
    if (planning.round <= main_round) {
        return {};
    }
    const Points points = read_points(planning.readings, learn_biases(planning.readings));
    Jobs jobs = planning.readings.plan().precision > 0 ? precision_jobs(points, planning) : Jobs{};
    if (jobs.empty() && std::ranges::count(planning.readings.jobs(), "traffic", &Job::block) == 0) {
        return traffic_jobs(points, planning);
    }
    return jobs;
}

}  // namespace tickproof::suites::user
