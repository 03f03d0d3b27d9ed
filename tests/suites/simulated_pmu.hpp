#pragma once

// Follows the counters suite's plan on a two-socket machine whose counters the test can bend.

#include <cmath>
#include <functional>

#include "judge/events/stamp_audit.hpp"
#include "stats/simulation.hpp"
#include "suite/suite.hpp"

namespace tickproof::simulation {

// Where a count was taken.
struct Occasion {
    const Job& job;
    int process = 0;
    int block = 0;
    std::int64_t size = 0;  // 0 in an idle window and in the probe
    std::int64_t migrations = 0;
};

class SimulatedPmu {
public:
    static constexpr std::int64_t window_ns = 20 * millisecond;

    // If set, it gives the counts of a window in place of the made-up ones.
    std::function<std::vector<Count>(const std::vector<std::string>& events, const Occasion&)> collect;
    std::function<void(Count&, const Occasion&)> bend = [](Count&, const Occasion&) {};
    std::vector<std::string> named_events;
    bool memory_side_cache = false;
    // By the socket that the work runs on: the share of its pages on another, and in memory without CPUs.
    std::map<int, double> other_socket_share;
    std::map<int, double> cpuless_share;
    Random random{7};

    Run run() {
        Run run{{.complete = true, .plan = {.suites = {"counters"}, .events = named_events}}};
        Jobs& jobs = run.manifest.jobs;
        for (int round = 0; round < 5; ++round) {
            const StampAudit audit = audit_stamps(run);
            for (const Job& job :
                 find_suite("counters")
                     .plan({round, find_profile("quick"), Readings(run, "counters", audit)})) {
                jobs.emplace_back(job).suite = "counters";
                for (int process = 0; process < job.processes; ++process) {
                    Trial& trial = run.trials.emplace_back(
                        job.workload.name == "counter_probe" ? probe(job) : count_work(job, process));
                    trial.job = static_cast<int>(jobs.size()) - 1;
                    trial.process = static_cast<int>(run.trials.size());
                }
            }
        }
        return run;
    }

    // For each unit of the work's size.
    static double true_rate(const std::string& event, const std::string& work) {
        static const std::map<std::string, double> in_scopes{{"instructions:u", 5},  {"instructions:k", 3000},
                                                             {"instructions", 3005}, {"page-faults:u", 1},
                                                             {"page-faults:k", 0.5}, {"page-faults", 1.5}};
        static const std::map<std::string, double> rates{
            {"instructions:u", 4},    {"PAPI_TOT_INS", 4},  {"fp-operations", 4}, {"PAPI_DP_OPS", 4},
            {"branch-misses:u", 0.5}, {"PAPI_BR_MSP", 0.5}, {"msr/tsc/", 3}};
        const auto& table = work == "scopes" ? in_scopes : rates;
        return table.contains(event) ? table.at(event) : 1;
    }

private:
    void add_counts(Trial& trial, const std::vector<std::string>& events, int window, const Occasion& at) {
        if (collect) {
            for (const Count& count : collect(events, at)) {
                trial.counts.emplace_back(count).window = window;
            }
            return;
        }
        for (const std::string& event : events) {
            make_up_counts(trial, event, window, at);
        }
    }

    void make_up_counts(Trial& trial, const std::string& event, int window, const Occasion& at) {
        const bool by_socket = event.starts_with("memory-") || event.starts_with("unc_");
        for (int socket = 0; socket < (by_socket ? 2 : 1); ++socket) {
            const double truth = true_rate(event, at.job.workload.as<workload::KnownWork>().work) *
                                 static_cast<double>(at.size);
            Count count{.event = event,
                        .raw = socket == at.job.workload.as<workload::KnownWork>().socket.value_or(0)
                                   ? std::llround(truth)
                                   : 0,
                        .enabled_ns = window_ns,
                        .running_ns = window_ns,
                        .window = window,
                        .socket = by_socket ? std::optional(socket) : std::nullopt};
            *count.raw += event == "instructions:u" ? 800 : 0;
            *count.raw += by_socket ? std::llround(4000 * uniform(random)) : 0;
            bend(count, at);
            trial.counts.push_back(count);
        }
    }

    Trial probe(const Job& job) {
        Trial trial{
            .series = {{"cache_bytes", {32 * mebibyte}}, {"memory_side_cache", {memory_side_cache ? 1 : 0}}}};
        for (const auto& [event, unused] : job.workload.texts) {
            add_counts(trial, {event}, 1, {job});
            trial.series["window_ns/" + event].assign(job.timing.blocks, 600);
        }
        return trial;
    }

    void add_window(Trial& trial, Occasion at) {
        const int window = static_cast<int>(trial.series["size"].size());
        at.migrations = !at.job.workload.as<workload::KnownWork>().pinned && uniform(random) < 0.5 ? 1 : 0;
        add_counts(trial, at.job.events, window, at);
        trial.counts.push_back({.event = "cpu-migrations", .raw = at.migrations, .window = window});
        const std::string work = at.job.workload.as<workload::KnownWork>().work;
        const int socket = at.job.workload.as<workload::KnownWork>().socket.value_or(0);
        const std::int64_t other_socket_ppm = std::llround(1e6 * other_socket_share[socket]);
        const std::int64_t cpuless_ppm = std::llround(1e6 * cpuless_share[socket]);
        for (const auto& [name, value] : {std::pair<const char*, std::int64_t>{"size", at.size},
                                          {"done", at.size},
                                          {"host_ns", window_ns},
                                          {"tsc_ticks", 3 * window_ns},
                                          {"faults", work == "pages" ? at.size : 0},
                                          {"switches", work == "sleeps" ? at.size : 0},
                                          {"remote_pages_ppm", other_socket_ppm + cpuless_ppm},
                                          {"other_socket_pages_ppm", other_socket_ppm},
                                          {"cpuless_pages_ppm", cpuless_ppm}}) {
            trial.series[name].push_back(value);
        }
    }

    Trial count_work(const Job& job, int process) {
        Trial trial;
        add_window(trial, {job, process, 0, job.timing.variants.front().size});
        for (int block = 0; block < job.timing.blocks; ++block) {
            for (const Variant& variant : job.timing.variants) {
                add_window(trial, {job, process, block, variant.size});
                if (job.workload.as<workload::KnownWork>().idle) {
                    add_window(trial, {job, process, block, 0});
                }
            }
        }
        return trial;
    }
};

// The counters suite's findings, by id.
inline std::map<std::string, Finding> judge_counters(const Run& run) {
    const StampAudit audit = audit_stamps(run);
    std::map<std::string, Finding> found;
    for (const Finding& finding : find_suite("counters").judge(Readings(run, "counters", audit))) {
        found[finding.id] = finding;
    }
    return found;
}

}  // namespace tickproof::simulation
