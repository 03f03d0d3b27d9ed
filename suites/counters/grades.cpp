// Does each counter read the known answer?
#include <algorithm>

#include "counters.hpp"

namespace tickproof::suites::counters {
namespace {

// The windows that say nothing of the counter, and the reason of the first.
struct LeftOut {
    std::int64_t windows = 0;
    CountGap gap;
};

LeftOut left_out_of(const Readings& readings, const KnownAnswer& answer, const Probe& probe,
                    std::optional<int> socket) {
    if (!probe.opened) {
        return {.gap = {probe.reason, probe.remedy, probe.obstacle}};
    }
    const std::string job = job_name(answer.work, socket);
    const std::vector<Window> windows = windows_of(readings, job, answer.event);
    if (windows.empty()) {
        return {.gap = {readings.why_missing(job)}};
    }
    LeftOut left_out;
    for (const Window& window : windows) {
        if (const std::optional<CountGap> gap = gap_of(window, socket); gap && left_out.windows++ == 0) {
            left_out.gap = *gap;
        }
    }
    return left_out;
}

Finding explain_grade(const Readings& readings, const KnownAnswer& answer, const Probe& probe,
                      const Graded& graded, std::optional<int> socket) {
    const auto [left_out, gap] = left_out_of(readings, answer, probe, socket);
    const CounterWords words{graded.name, answer.unit, gap.reason, gap.remedy};
    const FindingKind kind = socket ? kinds::socket_slope.named(answer.id).named(std::to_string(*socket))
                                    : kinds::slope(answer.id);
    Finding finding = kind.finding(grade_finding(kind.id, words, graded.count));
    finding.key = !socket && std::ranges::count(readings.named_events(), answer.event) > 0;
    if (finding.key && finding.value) {
        finding.headline = fmt::format("{} is {} on known work", answer.event, name_of(graded.count.grade));
    }
    finding.details["event"] = answer.event;
    if (finding.value && left_out > 0) {
        finding.summary +=
            fmt::format(" The grade leaves out {}. {}", show_count(left_out, "window"), gap.reason);
    } else if (gap.obstacle) {
        finding.details["obstacle"] = std::string(name_of(*gap.obstacle));
    }
    if (graded.read_cost_ns) {
        finding.details["read_cost_ns"] = graded.read_cost_ns->value;
    }
    return finding;
}

Graded grade_counter(const Readings& readings, const KnownAnswer& answer, const Probe& probe,
                     std::optional<int> socket) {
    Graded graded{.name = socket ? fmt::format("{} on socket {}", answer.event, *socket) : answer.event,
                  .unit = answer.unit,
                  .count = grade_count(known_windows(readings, answer, socket)),
                  .read_cost_ns = read_cost_ns(readings, answer.event)};
    graded.finding = explain_grade(readings, answer, probe, graded, socket);
    return graded;
}

Jobs jobs_for(const KnownAnswer& answer, const Probe& probe, int effort) {
    if (probe.sockets.empty()) {
        return {known_work_job(job_name(answer.work), answer.work, 4 * effort, {.tour = true})};
    }
    Jobs jobs;
    for (const int socket : probe.sockets) {
        jobs.push_back(known_work_job(job_name(answer.work, socket), answer.work, 2 * effort,
                                      {.socket = socket, .idle = true, .evidence = true}));
    }
    return jobs;
}

}  // namespace

Job known_work_job(std::string name, const Work& work, int blocks, workload::KnownWork conditions) {
    conditions.work = work.kind;
    Job job{.name = std::move(name),
            .workload = conditions,
            .timing = {.variants = {}, .blocks = blocks},
            .processes = processes,
            .own_process = true};
    for (const std::int64_t size : work.sizes) {
        job.timing.variants.push_back({.size = size});
    }
    return job;
}

Jobs plan_grades(const Planning& planning) {
    Jobs jobs;
    for (const KnownAnswer& answer : known_answers()) {
        const Probe probe = probe_of(planning.readings, answer.event);
        if (planning.round != 1 || !probe.opened) {
            continue;
        }
        for (const Job& job : jobs_for(answer, probe, planning.profile.effort)) {
            const auto shared = std::ranges::find(jobs, job.name, &Job::name);
            (shared == jobs.end() ? jobs.emplace_back(job) : *shared).events.push_back(answer.event);
        }
    }
    return jobs;
}

std::vector<Graded> grade_counters(const Readings& readings) {
    std::vector<Graded> counters;
    for (const KnownAnswer& answer : known_answers()) {
        const Probe probe = probe_of(readings, answer.event);
        counters.push_back(grade_counter(readings, answer, probe, std::nullopt));
        if (probe.sockets.size() > 1) {
            for (const int socket : probe.sockets) {
                counters.push_back(grade_counter(readings, answer, probe, socket));
            }
        }
    }
    return counters;
}

}  // namespace tickproof::suites::counters
