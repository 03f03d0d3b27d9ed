#include "judge/events/floors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <span>

#include "judge/job_kinds.hpp"
#include "model/cost.hpp"
#include "model/workloads.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

// 100 TB/s: several times what the last-level cache of any GPU gives.
constexpr double most_bytes_per_ns = 100'000;

// How much of a command's best host time must be inside its event, once some fixed costs are taken off.
struct HostShare {
    double fixed_costs;
    double speed_up;
};
constexpr HostShare direct_share{5, impossible_speed_up};

// The driver may stage pageable memory, or allocate a new buffer, outside the event. On an H100 the host's
// time is then up to 9 times the event's, and a faster link widens that.
constexpr HostShare staged_share{3, 64};

// Load can delay all of a few timings, or all those of one moment.
constexpr std::size_t fewest_host_timings = 6;
constexpr std::size_t fewest_timing_trials = 2;

// A high quantile, so that load, which delays the cheapest command as well, lowers the floors.
constexpr double fixed_cost_quantile = 0.9;

// One command as often as the run repeated it, or one batch of commands.
struct RepeatedCommand {
    std::string family;  // commands of one family have the same fixed cost
    bool alone = true;   // each had a wait of its own, so it can show that cost
    bool staged = false;
    double bytes = 0;  // where they are known
    std::vector<double> host_ns;
    std::set<std::size_t> trials;
    std::vector<std::pair<std::size_t, std::size_t>> samples;  // trial and index of those that get the floor
};

// A map may only hand out a pointer, and a marker does nothing.
bool may_take_no_time(CommandKind kind) {
    return kind == CommandKind::map || kind == CommandKind::unmap || kind == CommandKind::marker;
}

// The host cannot see single commands of a batch. It takes the lesser of their mean and of what is left for
// the last one, which has neither the gaps between them nor a compilation before them.
double host_time_of_one(std::span<const Sample> batch) {
    const Sample& last = batch.back();
    const double mean_ns = static_cast<double>(last.host_end_ns - batch.front().host_begin_ns) /
                           static_cast<double>(batch.size());
    return std::min(mean_ns, static_cast<double>(last.host_end_ns - last.host_enqueued_ns) -
                                 read(last, Channel::start_delay).value_or(0));
}

class FloorFinder {
public:
    explicit FloorFinder(const Run& run) : run_(run), floors_(run.trials.size()) {
        for (std::size_t trial = 0; trial < run.trials.size(); ++trial) {
            floors_[trial].resize(run.trials[trial].samples.size());
            if (run.trials[trial].status == Status::ok) {
                add_trial(trial);
            }
        }
    }

    std::vector<std::vector<double>> floors() && {
        const std::map<std::string, double> fixed_ns = fixed_costs();
        for (const auto& [key, command] : commands_) {
            const double best_ns = minimum(command.host_ns);
            double floor_ns = std::min(command.bytes / most_bytes_per_ns, best_ns / impossible_speed_up);
            if (fixed_ns.contains(command.family) && command.host_ns.size() >= fewest_host_timings &&
                command.trials.size() >= fewest_timing_trials) {
                const HostShare share = command.staged ? staged_share : direct_share;
                floor_ns = std::max(
                    floor_ns, (best_ns - share.fixed_costs * fixed_ns.at(command.family)) / share.speed_up);
            }
            for (const auto& [trial, index] : command.samples) {
                floors_[trial][index] = std::max(floors_[trial][index], floor_ns);
            }
        }
        return std::move(floors_);
    }

private:
    // The job's parameters, the variant's size and settings, the kind of the first command and the length of
    // the batch.
    using Key = std::tuple<std::size_t, std::int64_t, int, CommandKind, std::size_t>;

    void add_trial(std::size_t number) {
        const Trial& trial = run_.trials[number];
        const Job& job = run_.manifest.jobs.at(trial.job);
        const std::vector<CommandKind> kinds = command_kinds(job, trial);
        const std::string text = fmt::format("{} {} {} {}", form_of(job), job.workload.numbers,
                                             job.workload.lists, name_of(job.timing.mode));
        const std::size_t parameters = parameters_.try_emplace(text, parameters_.size()).first->second;
        const bool program = trial.series.contains(kernel_samples_series);
        const bool pinned = job.workload.as<workload::Transfer>().memory == workload::HostMemory::pinned;
        // Such a job has other settings or another kernel for each variant, so two of one size can differ in
        // speed.
        const bool variants_differ = !job.workload.lists.empty() || job.workload.is<workload::UserKernel>();
        const std::span samples(trial.samples);
        for (std::size_t first = 0, end = 0; first < samples.size(); first = end) {
            while (end < samples.size() && samples[end].batch == samples[first].batch) {
                ++end;
            }
            const CommandKind kind = kinds[first];
            const Variant& variant = job.timing.variants.at(samples[first].variant);
            if (may_take_no_time(kind) || !(samples[first].stamps || samples[first].duration_ns)) {
                continue;
            }
            const int settings = variants_differ ? samples[first].variant : 0;
            const auto [entry, is_new] =
                commands_.try_emplace({parameters, variant.size, settings, kind, end - first});
            RepeatedCommand& command = entry->second;
            if (is_new) {
                command.family = kind == CommandKind::kernel ? "kernels" : text;
                command.alone = end - first == 1 && !(program && kind == CommandKind::kernel);
                command.bytes =
                    kind == CommandKind::kernel ? 0 : demand_of(job, samples[first].variant).bytes;
                command.staged = program || !command.alone ||
                                 (!pinned && (kind == CommandKind::read || kind == CommandKind::write));
            }
            // Waking a device, or sharing a CPU with a neighbour, is host time that is not the command's.
            const bool delayed = variant.idle_ns > 0 || !job.placement.neighbours.empty();
            add_batch(command, number, first, samples.subspan(first, end - first), delayed);
        }
    }

    void add_batch(RepeatedCommand& command, std::size_t trial, std::size_t first,
                   std::span<const Sample> batch, bool delayed) {
        if (!delayed) {
            command.trials.insert(trial);
        }
        command.host_ns.push_back(command.alone ? *read(batch.front(), Channel::host)
                                                : host_time_of_one(batch));
        // The commands of a batch may differ, so only the longest need reach their mean.
        const auto longest = std::ranges::max_element(
            batch, {}, [](const Sample& sample) { return read(sample, Channel::event); });
        command.samples.emplace_back(trial, first + static_cast<std::size_t>(longest - batch.begin()));
    }

    // By family: the host time of its cheapest command.
    std::map<std::string, double> fixed_costs() const {
        std::map<std::string, double> costs;
        for (const auto& [key, command] : commands_) {
            if (command.alone && command.host_ns.size() >= fewest_host_timings) {
                const double cost_ns = quantile(command.host_ns, fixed_cost_quantile);
                double& least_ns = costs.try_emplace(command.family, cost_ns).first->second;
                least_ns = std::min(least_ns, cost_ns);
            }
        }
        return costs;
    }

    const Run& run_;
    std::vector<std::vector<double>> floors_;
    std::map<std::string, std::size_t> parameters_;
    std::map<Key, RepeatedCommand> commands_;
};

}  // namespace

std::vector<std::vector<double>> command_floors(const Run& run) {
    return FloorFinder(run).floors();
}

}  // namespace tickproof
