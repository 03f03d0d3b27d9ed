#include "runs/judge/load_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"

namespace tickproof {
namespace {

// Fifty of the kernel's 10 ms steps.
constexpr std::int64_t stretch_ns = 500 * millisecond;
// Of the CPUs; but never less than daemons and the kernel's own threads take.
constexpr double busy_foreign_share = 0.15;
constexpr double least_busy_cpus = 0.3;
// Of the time that the machine wanted to run.
constexpr double busy_steal_share = 0.1;
// Of the wall time. A quota stops a process for up to a tenth of a second at once.
constexpr double busy_throttled_share = 0.02;
// Medians over processes shrug off a shorter burst.
constexpr double busy_share_of_run = 0.2;

// Empty where another process was on the GPU for an unknown time.
std::optional<double> mean_gpu_share(const Load& first, const Load& next) {
    if (!first.other_gpu_share || !next.other_gpu_share) {
        const Load& unmetered = first.other_gpu_share ? next : first;
        const bool unknown = unmetered.other_gpu_processes > 0;
        return unknown ? std::nullopt : std::max(first.other_gpu_share, next.other_gpu_share);
    }
    return std::lerp(*first.other_gpu_share, *next.other_gpu_share,
                     static_cast<double>(next.wall_ns) / static_cast<double>(first.wall_ns + next.wall_ns));
}

struct Stretch {
    double second = 0;
    Load load;

    double foreign_cpus() const {
        return std::max(0.0, static_cast<double>(load.foreign_ns()) / static_cast<double>(load.wall_ns));
    }
    double steal_share() const {
        const auto wanted_ns =
            static_cast<double>(std::max(load.cpus * load.wall_ns - load.idle_ns, load.wall_ns));
        return static_cast<double>(load.steal_ns) / wanted_ns;
    }
    bool crowded() const {
        return foreign_cpus() > std::max(least_busy_cpus, busy_foreign_share * load.cpus);
    }
    bool robbed() const { return steal_share() > busy_steal_share; }
    bool over_quota() const {
        return static_cast<double>(load.throttled_ns) >
               busy_throttled_share * static_cast<double>(load.wall_ns);
    }
    bool gpu_shared() const { return load.gpu_shared(); }

    void add(const Load& more) {
        load = {more.cpus,
                load.wall_ns + more.wall_ns,
                load.idle_ns + more.idle_ns,
                load.steal_ns + more.steal_ns,
                load.own_ns + more.own_ns,
                load.involuntary_switches + more.involuntary_switches,
                std::max(load.other_gpu_processes, more.other_gpu_processes),
                load.throttled_ns + more.throttled_ns,
                mean_gpu_share(load, more),
                load.gpu_partly_seen || more.gpu_partly_seen};
    }
};

// A job that ages a context sleeps for most of a long run, and would hide the load on all the others. So the
// two phases are judged apart.
enum class Phase { measuring, ageing };

Phase phase_of(const Job& job) {
    const auto sleeps = [](const Variant& variant) { return variant.idle_ns >= stretch_ns; };
    return std::ranges::any_of(job.timing.variants, sleeps) ? Phase::ageing : Phase::measuring;
}

std::vector<Stretch> stretches_of(const Run& run, Phase phase) {
    std::vector<Stretch> stretches;
    for (const Trial& trial : run.trials) {
        // Planted neighbours are busy on purpose.
        if (const Job& job = run.manifest.jobs.at(trial.job); trial.load && trial.load->wall_ns > 0 &&
                                                              job.placement.neighbours.empty() &&
                                                              phase_of(job) == phase) {
            if (stretches.empty() || stretches.back().load.wall_ns >= stretch_ns) {
                stretches.push_back(
                    {static_cast<double>(trial.begin_ns - run.trials.front().begin_ns) / second});
            }
            stretches.back().add(*trial.load);
        }
    }
    if (!stretches.empty() && stretches.back().load.wall_ns < stretch_ns / 2) {
        stretches.pop_back();
    }
    return stretches;
}

double share_where(const std::vector<Stretch>& stretches, bool (Stretch::*condition)() const) {
    double met_ns = 0;
    double all_ns = 0;
    for (const Stretch& stretch : stretches) {
        all_ns += static_cast<double>(stretch.load.wall_ns);
        met_ns += (stretch.*condition)() ? static_cast<double>(stretch.load.wall_ns) : 0;
    }
    return met_ns / all_ns;
}

Figure load_figure(const std::vector<Stretch>& stretches, const std::string& title) {
    Series foreign{.name = "other programs"};
    Series steal{.name = "stolen"};
    for (const Stretch& stretch : stretches) {
        foreign.x.push_back(stretch.second);
        foreign.y.push_back(stretch.foreign_cpus());
        steal.y.push_back(100 * stretch.steal_share());
    }
    steal.x = foreign.x;
    const double busy_cpus = std::max(least_busy_cpus, busy_foreign_share * stretches.front().load.cpus);
    return {.name = "load",
            .title = title,
            .caption =
                "What else ran on the CPUs that tickproof may use. Above a dashed line, timings may be "
                "another program's doing. The run counts as busy when over " +
                show_percent(busy_share_of_run) + " of it lies there.",
            .body = SeriesPlot{.x = {"Time into the run", "s"},
                               .panels = {{.y = {"CPUs used by other programs"},
                                           .series = {foreign},
                                           .marks = {{busy_cpus, "busy"}}},
                                          {.y = {"Time stolen by the hypervisor", "%"},
                                           .series = {steal},
                                           .marks = {{100 * busy_steal_share, "busy"}}}}}};
}

Finding gpu_processes_finding(const Load& whole, Grade grade) {
    if (!whole.other_gpu_processes) {
        return not_measured("gpu_processes", "No trial could see the GPU's other processes.");
    }
    if (whole.gpu_partly_seen && grade == Grade::trusted) {
        return no_answer(
            "gpu_processes",
            "Some processes are hidden from this user, or the driver does not account for their "
            "time on the GPU. Those that could be seen did not keep it busy.",
            "To see them all, run as root and outside any PID namespace (`--pid=host` in Docker).");
    }
    const int others = *whole.other_gpu_processes;
    Finding finding{
        .id = "gpu_processes",
        .verdict = grade,
        .value = others,
        .unit = "processes",
        .summary = others == 0
                       ? "No other process was seen on the GPU."
                       : fmt::format("The GPU had {} {}.", whole.gpu_partly_seen ? "at least" : "at most",
                                     show_count(others, "other process", "other processes"))};
    if (others > 0 && whole.other_gpu_share) {
        finding.details["engine_share"] = *whole.other_gpu_share;
        finding.summary += fmt::format(" Their work took {:.1f}% of the time.", 100 * *whole.other_gpu_share);
    }
    return finding;
}

std::string busy_answer(const std::string& reason, bool gpu_unseen) {
    if (!reason.empty()) {
        return "The machine was busy: " + reason;
    }
    return gpu_unseen ? "The CPUs were quiet, but not all use of the GPU could be seen"
                      : "The machine was quiet";
}

Disturbances disturbances_in(const Run& run, Phase phase) {
    // A busy sibling thread, a shared cache and a lower turbo clock together can halve a core's speed.
    constexpr double sharing_a_core = 2;
    const std::vector<Stretch> stretches = stretches_of(run, phase);
    Disturbances found;
    for (const auto& [condition, kind] : {std::pair(&Stretch::crowded, DisturbanceKind::cpu_load),
                                          std::pair(&Stretch::robbed, DisturbanceKind::cpu_load),
                                          std::pair(&Stretch::over_quota, DisturbanceKind::cpu_quota),
                                          std::pair(&Stretch::gpu_shared, DisturbanceKind::shared_gpu)}) {
        if (!(share_where(stretches, condition) > busy_share_of_run)) {
            continue;
        }
        Stretch busy;
        for (const Stretch& stretch : stretches) {
            if ((stretch.*condition)()) {
                busy.add(stretch.load);
            }
        }
        const Load& load = busy.load;
        // Other programs take no time from the worker while they leave a CPU idle.
        const bool stalls = condition != &Stretch::crowded || load.idle_ns < load.wall_ns;
        const int wanted_cpus = run.manifest.device.kind == DeviceKind::cpu ? load.cpus : 1;
        const double sharers = kind == DisturbanceKind::shared_gpu
                                   ? 1 + load.other_gpu_processes.value_or(1)
                                   : static_cast<double>(wanted_cpus * load.wall_ns) /
                                         static_cast<double>(std::max(load.own_ns, millisecond));
        found.push_back({.kind = kind,
                         .most_slowdown = sharing_a_core * (stalls ? std::max(1.0, sharers) : 1),
                         .stalls = stalls});
    }
    return found;
}

}  // namespace

std::string why_busy(const Run& run) {
    std::vector<std::string> clauses;
    for (const auto& [phase, when] :
         {std::pair(Phase::measuring, "the run"), std::pair(Phase::ageing, "the time that a context aged")}) {
        const std::vector<Stretch> stretches = stretches_of(run, phase);
        for (const auto& [condition, what] :
             {std::pair(&Stretch::crowded, "other programs loaded the CPUs"),
              std::pair(&Stretch::robbed, "the hypervisor took CPU time"),
              std::pair(&Stretch::over_quota, "a cgroup's CPU quota held tickproof back"),
              std::pair(&Stretch::gpu_shared, "other processes were on the GPU")}) {
            if (const double share = share_where(stretches, condition); share > busy_share_of_run) {
                clauses.push_back(fmt::format("{} for {:.0f}% of {}", what, 100 * share, when));
            }
        }
    }
    return fmt::format("{}", fmt::join(clauses, ", and "));
}

Disturbances load_disturbances(const Run& run) {
    Disturbances found = disturbances_in(run, Phase::measuring);
    const auto ageing = std::ranges::find(run.manifest.jobs, Phase::ageing, phase_of);
    for (Disturbance& disturbance : disturbances_in(run, Phase::ageing)) {
        disturbance.suite = ageing->suite;
        found.push_back(std::move(disturbance));
    }
    return found;
}

Findings judge_load(const Run& run) {
    const std::vector<Stretch> stretches = stretches_of(run, Phase::measuring);
    if (stretches.empty()) {
        const bool recorded =
            std::ranges::any_of(run.trials, [](const Trial& trial) { return trial.load.has_value(); });
        return {not_measured("busy", recorded ? "The run was too short to show the machine's load."
                                              : "The run has no record of the machine's load.")};
    }
    Stretch whole;
    for (const Stretch& stretch : stretches) {
        whole.add(stretch.load);
    }
    const std::string reason = why_busy(run);
    const bool on_a_gpu = run.manifest.device.kind == DeviceKind::gpu;
    const std::string answer =
        busy_answer(reason, on_a_gpu && (whole.load.gpu_partly_seen || !whole.load.other_gpu_processes));
    const auto graded = [&](bool (Stretch::*condition)() const) {
        return share_where(stretches, condition) > busy_share_of_run ? Grade::limited : Grade::trusted;
    };
    const double switches = static_cast<double>(whole.load.involuntary_switches) * second /
                            static_cast<double>(whole.load.wall_ns);
    Findings findings{
        {.id = "busy",
         .verdict = reason.empty() ? Grade::trusted : Grade::limited,
         .value = reason.empty() ? 0 : 1,
         .summary = answer + ".",
         .remedy = reason.empty() ? ""
                                  : "Any fault that was found is real, but timings may be off. Measure again "
                                    "on an idle machine, with no CPU quota.",
         .key = !reason.empty(),
         .headline = reason.empty() ? "" : "the machine was busy, so timings may be off",
         .figures = {load_figure(stretches, answer)}},
        {.id = "foreign_cpu",
         .verdict = graded(&Stretch::crowded),
         .value = whole.foreign_cpus(),
         .unit = "CPUs",
         .summary = fmt::format("Other programs used {:.2f} of {} on average.", whole.foreign_cpus(),
                                show_count(whole.load.cpus, "CPU"))},
        {.id = "steal",
         .verdict = graded(&Stretch::robbed),
         .value = 100 * whole.steal_share(),
         .unit = "%",
         .summary = fmt::format("The kernel reports {:.1f}% of the wanted CPU time as stolen.",
                                100 * whole.steal_share())},
        {.id = "involuntary_switches",
         .verdict = graded(&Stretch::crowded),
         .value = switches,
         .unit = "1/s",
         .summary = fmt::format(
             "The workers' threads were preempted {} times a second, by each other or by other programs.",
             show_number(switches))}};
    if (whole.load.throttled_ns > 0) {
        const double percent =
            100 * static_cast<double>(whole.load.throttled_ns) / static_cast<double>(whole.load.wall_ns);
        findings.push_back(
            {.id = "quota",
             .verdict = graded(&Stretch::over_quota),
             .value = percent,
             .unit = "%",
             .summary = fmt::format(
                 "A cgroup's CPU quota stopped the work for {:.1f}% of the time, summed over CPUs.", percent),
             .remedy = "Lift the quota (CPUQuota= in systemd, --cpus in Docker), or limit the run with a "
                       "cpuset instead."});
    }
    if (on_a_gpu || whole.load.other_gpu_processes) {
        findings.push_back(gpu_processes_finding(whole.load, graded(&Stretch::gpu_shared)));
    }
    return findings;
}

}  // namespace tickproof
