#include <algorithm>
#include <limits>

#include "workloads.hpp"

namespace tickproof::suites::workloads {
namespace {

struct Bracket {
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;

    std::int64_t length_ns() const { return end_ns - begin_ns; }
};

std::span<const std::int64_t> raw_series(const Trial& trial, const std::string& name) {
    const auto found = trial.series.find(name);
    return found == trial.series.end() ? std::span<const std::int64_t>() : found->second;
}

std::vector<Bracket> brackets(const Trial& trial, const std::string& name) {
    const auto begins = raw_series(trial, name + "/begin_ns");
    const auto ends = raw_series(trial, name + "/end_ns");
    std::vector<Bracket> found;
    for (std::size_t at = 0; at < std::min(begins.size(), ends.size()); ++at) {
        found.push_back({begins[at], ends[at]});
    }
    return found;
}

std::optional<Bracket> median_run(const Trial& trial, std::string_view form, std::int64_t size) {
    std::vector<Bracket> runs = brackets(trial, run_series(form, size));
    std::erase_if(runs, [](const Bracket& run) { return run.length_ns() <= 0; });
    std::ranges::sort(runs, {}, &Bracket::length_ns);
    return runs.empty() ? std::nullopt : std::optional(runs[(runs.size() - 1) / 2]);
}

// When the run's kernels executed, on the host's clock. No command was queued before its enqueue call began,
// and the command that comes closest to that ties the two clocks together.
std::vector<Bracket> executions(const Trial& trial, const Bracket& run) {
    std::vector<Bracket> kernels;
    std::optional<std::uint64_t> origin;
    std::int64_t origin_ns = std::numeric_limits<std::int64_t>::min();
    for (const std::int64_t index : raw_series(trial, kernel_samples_series)) {
        const Sample& sample = trial.samples.at(index);
        if (sample.host_begin_ns < run.begin_ns || sample.host_begin_ns >= run.end_ns ||
            !read(sample, Channel::event) || !read(sample, Channel::start_delay)) {
            continue;
        }
        const Stamps& stamps = *sample.stamps;
        origin = origin.value_or(*stamps[Stamp::queued]);
        origin_ns = std::max(origin_ns, sample.host_begin_ns - elapsed(*origin, *stamps[Stamp::queued]));
        kernels.push_back({elapsed(*origin, *stamps[Stamp::start]), elapsed(*origin, *stamps[Stamp::end])});
    }
    for (Bracket& kernel : kernels) {
        kernel = {kernel.begin_ns + origin_ns, kernel.end_ns + origin_ns};
    }
    return kernels;
}

// How long the call lasted while no kernel ran. The kernels come from one in-order queue, so they are sorted.
std::int64_t idle_within(const Bracket& call, std::span<const Bracket> kernels) {
    std::int64_t idle_ns = 0;
    std::int64_t from_ns = call.begin_ns;
    for (const Bracket& kernel : kernels) {
        if (kernel.begin_ns >= call.end_ns) {
            break;
        }
        idle_ns += std::max<std::int64_t>(0, kernel.begin_ns - from_ns);
        from_ns = std::max(from_ns, kernel.end_ns);
    }
    return idle_ns + std::max<std::int64_t>(0, call.end_ns - from_ns);
}

// Kernels run while the host launches and waits. That time counts once, as execution.
Breakdown break_down(const Trial& trial, const Bracket& run, bool events_trusted) {
    Breakdown breakdown{.wall_ns = static_cast<double>(run.length_ns())};
    const std::vector<Bracket> kernels = events_trusted ? executions(trial, run) : std::vector<Bracket>();
    for (const Bracket& kernel : kernels) {
        breakdown.parts_ns[Cost::execution] += static_cast<double>(kernel.length_ns());
    }
    for (const Cost cost :
         {Cost::build, Cost::allocation, Cost::transfer, Cost::launch, Cost::waiting, Cost::host_work}) {
        for (const Bracket& call : brackets(trial, std::string(name_of(cost)))) {
            if (call.begin_ns >= run.begin_ns && call.end_ns <= run.end_ns) {
                breakdown.parts_ns[cost] += static_cast<double>(idle_within(call, kernels));
            }
        }
    }
    return breakdown;
}

template <typename Summary>
std::vector<double> of_each_run(const Point& point, Summary summary) {
    std::vector<double> values;
    std::ranges::transform(point.runs, std::back_inserter(values), summary);
    return values;
}

}  // namespace

double Breakdown::coverage() const {
    double total_ns = 0;
    for (const auto& [cost, part_ns] : parts_ns) {
        total_ns += part_ns;
    }
    return total_ns / wall_ns;
}

Estimate Point::wall() const {
    return estimate_positive(of_each_run(*this, &Breakdown::wall_ns));
}

Estimate Point::speed_up() const {
    std::vector<double> ratios;
    ratios.reserve(runs.size());
    for (std::size_t process = 0; process < runs.size(); ++process) {
        ratios.push_back(host_ns[process] / runs[process].wall_ns);
    }
    return estimate_positive(ratios);
}

double Point::share(Cost cost) const {
    return mean(of_each_run(*this, [cost](const Breakdown& run) { return run.share(cost); }));
}

// The median, since a process can lose its CPU between two brackets.
double Point::coverage() const {
    return median(of_each_run(*this, &Breakdown::coverage));
}

Cost Point::bottleneck() const {
    Cost largest = Cost::waiting;
    for (const Breakdown& run : runs) {
        for (const auto& [cost, part_ns] : run.parts_ns) {
            largest = share(cost) > share(largest) ? cost : largest;
        }
    }
    return largest;
}

TimedParts whole_runs(const Reading& reading) {
    const Program& program = *std::ranges::find(all_programs(), reading.job->name, &Program::name);
    // Each of a program's allocations and transfers can meet a slow spell.
    constexpr double spell_in_a_program_ns = 50 * millisecond;
    TimedParts parts;
    const auto add = [&](std::string_view form, const std::string& phrase) {
        for (const Variant& variant : reading.job->timing.variants) {
            TimedPart part{.name = run_series(form, variant.size),
                           .words = phrase + ", " + program.show_size(variant.size),
                           .spell_ns = spell_in_a_program_ns,
                           .driver_free = form == host_form};
            for (const Bracket& run : brackets(*reading.trial, part.name)) {
                part.times_ns.push_back(static_cast<double>(run.length_ns()));
            }
            // A long run is taken once, and moves with the speed of the host's memory.
            part.tolerance = part.times_ns.size() == 1 ? noisy_part_tolerance : case_tolerance;
            if (!part.times_ns.empty()) {
                parts.push_back(std::move(part));
            }
        }
    };
    for (const Form& form : program.forms) {
        add(form.name, form.phrase);
    }
    add(host_form, "on the host");
    return parts;
}

Sweep read_sweep(const Readings& readings, const Program& program, const Form& form) {
    const std::vector<Reading> trials = readings.of(program.name);
    if (trials.empty()) {
        return {};
    }
    Sweep sweep;
    for (const Variant& variant : trials.front().job->timing.variants) {
        Point point{.size = variant.size};
        for (const Reading& reading : trials) {
            const std::optional<Bracket> run = median_run(*reading.trial, form.name, variant.size);
            const std::optional<Bracket> host = median_run(*reading.trial, host_form, variant.size);
            if (run && host) {
                point.runs.push_back(break_down(*reading.trial, *run, readings.events_trusted()));
                point.host_ns.push_back(static_cast<double>(host->length_ns()));
            }
        }
        if (point.runs.size() >= std::min<std::size_t>(2, trials.size())) {
            sweep.push_back(std::move(point));
        }
    }
    return sweep;
}

std::string cost_label(Cost cost, bool events_trusted) {
    if (cost == Cost::waiting && !events_trusted) {
        return "execution and waiting";
    }
    return cost == Cost::host_work ? "host work" : std::string(name_of(cost));
}

}  // namespace tickproof::suites::workloads
