#include "tools/stat/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/units.hpp"
#include "stats/summary.hpp"
#include "tools/stat/stored_trial.hpp"

namespace tickproof {
namespace {

constexpr const char* no_finished_run = "No run of the command finished.";

using CommandTrials = std::vector<const Trial*>;

std::optional<double> stored_value(const Trial& trial, const char* name) {
    const auto found = trial.series.find(name);
    if (found == trial.series.end() || found->second.empty()) {
        return std::nullopt;
    }
    return static_cast<double>(found->second.front());
}

std::optional<double> quotient(std::optional<double> above, std::optional<double> below) {
    return above && below > 0 ? std::optional(*above / *below) : std::nullopt;
}

double wall_ns_of(const Trial& trial) {
    return static_cast<double>(trial.end_ns) - static_cast<double>(trial.begin_ns);
}

double cpu_ns_of(const Trial& trial) {
    return stored_value(trial, command_trial::user_ns).value_or(0) +
           stored_value(trial, command_trial::system_ns).value_or(0);
}

// A longer run collects more interrupts and switches whatever made it longer, so they are given as rates.
Repetition beside_its_evidence(double value, const Trial& trial) {
    const auto stored = [&](const char* name) { return stored_value(trial, name); };
    const double switches =
        stored(command_trial::sleeps).value_or(0) + stored(command_trial::preemptions).value_or(0);
    Repetition repetition{
        .value = value,
        .migrations = total_of(trial.counts, "cpu-migrations").value,
        .huge_page_share = quotient(stored(command_trial::huge_pages), stored(command_trial::peak_bytes)),
        .interrupts = quotient(stored(command_trial::interrupts), wall_ns_of(trial)),
        .context_switches = quotient(switches, cpu_ns_of(trial)),
        .peak_bytes = stored(command_trial::peak_bytes),
        .instructions = total_of(trial.counts, "instructions").value};
    const auto local = stored(command_trial::local_pages);
    const auto remote = stored(command_trial::remote_pages);
    if (local && remote) {
        repetition.remote_page_share = quotient(remote, *local + *remote);
    }
    return repetition;
}

Quantity voided(Quantity quantity, CountGap gap) {
    quantity.tally = {.unit = quantity.tally.unit, .gap = std::move(gap)};
    quantity.runs.clear();
    return quantity;
}

// Without a stored series' name, it is the wall time.
Quantity read_time(const std::string& kind, const char* stored_as, const CommandTrials& trials) {
    Quantity time{.id = "time/" + kind,
                  .label = kind + " time",
                  .sampled = stored_as != nullptr,
                  .tally = {.unit = "ns", .gap = {no_finished_run}}};
    for (const Trial* trial : trials) {
        const std::optional<double> value =
            stored_as != nullptr ? stored_value(*trial, stored_as) : wall_ns_of(*trial);
        if (!value) {
            return voided(time, {"A trial does not hold it."});
        }
        time.tally.values.push_back(*value);
        time.runs.push_back(beside_its_evidence(*value, *trial));
        if (stored_as == nullptr) {
            time.runs.back().cpu_wait_ns = stored_value(*trial, command_trial::cpu_wait_ns);
        }
    }
    return time;
}

Repetition counted_repetition(const std::string& event, const CountTotal& total, const Trial& trial) {
    Repetition repetition = beside_its_evidence(total.value.value_or(0), trial);
    repetition.running_share = total.running_share;
    if (total.by_socket.size() > 1) {
        repetition.socket_share = quotient(total.by_socket.begin()->second, total.value);
    }
    const std::optional<double> idle = total_of(trial.counts, event, command_trial::idle_window).value;
    if (total.snapshot) {
        repetition.background = idle;
    } else if (const auto idle_rate = quotient(idle, stored_value(trial, command_trial::idle_ns))) {
        repetition.background = *idle_rate * wall_ns_of(trial);
    }
    repetition.preemptions = stored_value(trial, command_trial::preemptions);
    repetition.sleeps = stored_value(trial, command_trial::sleeps);
    return with_evidence_for(event, repetition);
}

// The kernel takes its counters off a program that gains privileges, and they then read what they had.
bool counters_were_taken_off(const Trial& trial) {
    // Counting starts in the middle of the exec, so a short command has a good part uncounted anyway.
    constexpr double longest_exec_ns = 50 * millisecond;
    constexpr double least_share_of_a_short_command = 0.02;
    double followed_ns = 0;
    for (const Count& count : trial.counts) {
        if (count.reader == Reader::perf && !count.socket) {
            followed_ns = std::max(followed_ns, static_cast<double>(count.enabled_ns));
        }
    }
    const double cpu_ns = cpu_ns_of(trial);
    return followed_ns > 0 &&
           followed_ns < std::max(least_share_of_a_short_command * cpu_ns, cpu_ns / 2 - longest_exec_ns);
}

Quantity read_event(const std::string& event, const CommandTrials& trials) {
    Quantity counter{.id = event, .label = event, .tally = {.gap = {no_finished_run}}};
    for (const Trial* trial : trials) {
        const CountTotal total = total_of(trial->counts, event, command_trial::run_window);
        counter.tally.add({&total, 1});
        if (!total.value) {
            return voided(counter, counter.tally.gap);
        }
        if (total.by_socket.empty() && counters_were_taken_off(*trial)) {
            return voided(
                counter,
                {"The kernel stopped counting early, as it does when a setuid program such as sudo starts.",
                 "Run tickproof itself as root, and the program without sudo.", Obstacle::permission});
        }
        counter.runs.push_back(counted_repetition(event, total, *trial));
    }
    const bool moved_when_idle = maximum(counter.backgrounds()) > 0;
    return counter.tally.is_dead() && !moved_when_idle ? voided(counter, dead_counter_gap()) : counter;
}

}  // namespace

std::vector<double> Quantity::backgrounds() const {
    std::vector<double> all;
    for (const Repetition& run : runs) {
        if (run.background) {
            all.push_back(*run.background);
        }
    }
    return all;
}

std::string Quantity::show(double value) const {
    // A count keeps all its digits: it may be exact.
    constexpr double whole_from = 100;
    return tally.unit.empty() && value >= whole_from
               ? fmt::format("{}", fmt::group_digits(std::llround(value)))
               : show_quantity(value, tally.unit);
}

std::vector<Quantity> read_quantities(const Run& run, int side) {
    const std::vector<Job>& jobs = run.manifest.jobs;
    std::vector<CommandTrials> finished(jobs.size());
    for (const Trial& trial : run.trials) {
        if (trial.status == Status::ok) {
            finished.at(trial.job).push_back(&trial);
        }
    }
    CommandTrials timed;
    std::vector<Quantity> events;
    std::set<std::string> seen;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (jobs[index].workload.as<workload::ShellCommand>().side != side) {
            continue;
        }
        if (!jobs[index].counting_pass) {
            timed = finished[index];
        }
        for (const std::string& event : jobs[index].events) {
            if (seen.insert(event).second) {
                events.push_back(read_event(event, finished[index]));
                events.back().named = std::ranges::count(run.manifest.plan.events, event) > 0;
            }
        }
    }
    events.insert(events.begin(),
                  {read_time("wall", nullptr, timed), read_time("user", command_trial::user_ns, timed),
                   read_time("system", command_trial::system_ns, timed)});
    return events;
}

}  // namespace tickproof
