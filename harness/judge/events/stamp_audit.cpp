#include "judge/events/stamp_audit.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "judge/job_kinds.hpp"
#include "judge/reading.hpp"
#include "model/parallel.hpp"

namespace tickproof {
namespace {

using TrialsByProcess = std::map<int, std::vector<const Trial*>>;

void measure_ticks(const Run& run, StampAudit& audit) {
    std::vector<SeenTicks> seen(run.trials.size());
    in_parallel(seen.size(),
                [&](std::size_t trial) { seen[trial] = seen_ticks(events_of(run.trials[trial].samples)); });
    audit.ticks = allowed_ticks(seen);
    audit.ticks.claimed_ns = static_cast<double>(run.manifest.device.claimed_tick_ns);
    for (std::size_t trial = 0; trial < seen.size(); ++trial) {
        for (const Stamp stamp : all_stamps) {
            if (const std::optional<double> tick_ns =
                    seen[trial].at(static_cast<std::size_t>(stamp)).tick_ns) {
                audit.trial_ticks[stamp].push_back(
                    {static_cast<double>(run.trials[trial].context_age_ns), *tick_ns});
            }
        }
    }
}

// Some devices step their own clock only every microsecond or so.
constexpr double own_clock_slack_ticks = 2048;

std::optional<RateBounds> own_clock_rate(const std::vector<const Trial*>& trials) {
    std::vector<Bracketed> readings;
    for (const Trial* trial : trials) {
        for (const Sample& sample : trial->samples) {
            if (sample.own_clock) {
                readings.push_back({sample.own_clock->begin, sample.own_clock->end, sample.host_begin_ns,
                                    sample.host_end_ns});
            }
        }
    }
    return steady_rate(readings, own_clock_slack_ticks);
}

// A rate counts only if the run had a size that is mostly work: a short command's time is launch cost.
std::map<std::string, double> best_unit_times(const Run& run) {
    constexpr double least_launch_costs = 5;
    struct Extremes {
        double launch_ns = std::numeric_limits<double>::infinity();
        double unit_ns = std::numeric_limits<double>::infinity();
        double size = 0;
    };
    std::map<std::string, Extremes> works;
    for (const Trial& trial : run.trials) {
        if (trial.status != Status::ok || trial.work.empty()) {
            continue;
        }
        Extremes& work = works[trial.work];
        for (const Batch& batch : Reading{&run.manifest.jobs.at(trial.job), &trial}.batches()) {
            work.launch_ns = std::min(work.launch_ns, batch.host_ns_each());
            work.unit_ns = std::min(work.unit_ns, batch.host_ns / batch.total_size);
            work.size = std::max(work.size, batch.total_size / static_cast<double>(batch.samples.size()));
        }
    }
    std::map<std::string, double> best;
    for (const auto& [name, work] : works) {
        if (work.size * work.unit_ns >= least_launch_costs * work.launch_ns) {
            best[name] = work.unit_ns;
        }
    }
    return best;
}

ObservedEvent observe(const StampAudit& audit, const Job& job, const Trial& trial, const Sample& sample,
                      double floor_ns) {
    const Variant& variant = job.timing.variants.at(sample.variant);
    ObservedEvent event = event_of(sample);
    event.device_timer = trial.device_timer;
    event.floor_ns = floor_ns;
    if (const auto rate = audit.own_clock_rates.find(trial.process);
        sample.own_clock && rate != audit.own_clock_rates.end() && job.timing.graph_launches == 1) {
        const auto ticks = static_cast<double>(elapsed(sample.own_clock->begin, sample.own_clock->end));
        event.own_clock_ns = std::max(0.0, ticks - own_clock_slack_ticks) / rate->second.high;
    }
    if (const auto unit = audit.best_unit_ns.find(trial.work); unit != audit.best_unit_ns.end()) {
        const auto units = static_cast<double>(variant.size * job.timing.graph_launches);
        event.floor_ns = std::max(floor_ns, units * unit->second / impossible_speed_up);
    }
    return event;
}

// A sample without stamps may lack its duration too, and then only its job says that it should have one.
bool is_timed(const Run& run, const Job& job, const Sample& sample) {
    return sample.stamps ||
           (!run.manifest.device.capabilities.stamps && job.timing.variants.at(sample.variant).profiling);
}

struct Origin {
    const Job* job;
    std::size_t trial;
    CommandKind kind;
};
using Origins = std::vector<std::vector<Origin>>;  // of each event of each stream

void tally_violations(const std::vector<Violation>& violations, const Origins& origins, StampAudit& audit) {
    for (const Violation& violation : violations) {
        const Origin& origin = origins[violation.stream][violation.event];
        const Job& job = *origin.job;
        if (job.timing.method == TimingMethod::activity) {
            audit.activity_faults[violation.fault].add(violation, "in " + job.name);
            continue;
        }
        StampAudit::SuiteEvents& events = audit.suites[job.suite];
        StampAudit::Tally& tally = violation.fault == Fault::missing && origin.kind == CommandKind::marker
                                       ? events.unstamped_markers
                                       : events.faults[violation.fault];
        tally.add(violation, "in " + job.name);
        tally.jobs.insert(job.name);
        StampAudit::Affected& affected = tally.by_command[origin.kind];
        ++affected.events;
        affected.trials.insert(origin.trial);
    }
}

}  // namespace

bool StampAudit::trusted() const {
    return !suites.empty() &&
           std::ranges::all_of(suites, [](const auto& suite) { return suite.second.faults.empty(); });
}

bool StampAudit::has(Fault fault) const {
    return std::ranges::any_of(suites,
                               [fault](const auto& suite) { return suite.second.faults.contains(fault); });
}

std::optional<double> StampAudit::own_clock_ns(const Trial& trial, const Sample& sample) const {
    const auto rate = own_clock_rates.find(trial.process);
    if (!sample.own_clock || rate == own_clock_rates.end()) {
        return std::nullopt;
    }
    return static_cast<double>(elapsed(sample.own_clock->begin, sample.own_clock->end)) /
           rate->second.middle();
}

StampAudit audit_stamps(const Run& run) {
    StampAudit audit{.best_unit_ns = best_unit_times(run)};
    measure_ticks(run, audit);
    TrialsByProcess processes;
    for (const Trial& trial : run.trials) {
        if (trial.status == Status::ok) {
            processes[trial.process].push_back(&trial);
        }
    }

    const std::vector<std::vector<double>> floors_ns = command_floors(run);
    std::vector<EventStream> streams;
    Origins origins;
    for (const auto& [process, trials] : processes) {
        if (const std::optional<RateBounds> rate = own_clock_rate(trials)) {
            audit.own_clock_rates[process] = *rate;
        }
        // Growing by steps would copy most of a run's memory, and touch it twice.
        streams.emplace_back().reserve(
            std::transform_reduce(trials.begin(), trials.end(), std::size_t{0}, std::plus(),
                                  [](const Trial* trial) { return trial->samples.size(); }));
        origins.emplace_back();
        for (const Trial* trial : trials) {
            const Job& job = run.manifest.jobs.at(trial->job);
            const auto number = static_cast<std::size_t>(trial - run.trials.data());
            const std::vector<CommandKind> kinds = command_kinds(job, *trial);
            for (std::size_t at = 0; at < kinds.size(); ++at) {
                if (const Sample& sample = trial->samples[at]; is_timed(run, job, sample)) {
                    streams.back().push_back(observe(audit, job, *trial, sample, floors_ns[number][at]));
                    origins.back().push_back({&job, number, kinds[at]});
                    StampAudit::SuiteEvents& events = audit.suites[job.suite];
                    ++events.checked;
                    ++events.checked_by_command[kinds[at]];
                }
            }
        }
    }

    // CUPTI's times have a clock of their own, and workers of their own. Its faults must not name the
    // events'.
    for (const bool activity : {true, false}) {
        std::vector<EventStream> own_streams;
        Origins own_origins;
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            if (!origins[stream].empty() &&
                (origins[stream].front().job->timing.method == TimingMethod::activity) == activity) {
                own_streams.push_back(std::exchange(streams[stream], {}));
                own_origins.push_back(std::exchange(origins[stream], {}));
            }
        }
        StampVerdict verdict = find_stamp_faults(own_streams, audit.ticks);
        tally_violations(verdict.violations, own_origins, audit);
        audit.rates = std::move(verdict.rates);
    }
    return audit;
}

}  // namespace tickproof
