#include <algorithm>
#include <bit>
#include <cmath>

#include "peaks.hpp"
#include "stats/summary.hpp"

namespace tickproof::suites::peaks {
namespace {

// What tuning chooses.
struct Settings {
    int width = 0;
    int group = 0;
    bool contiguous = false;
};

constexpr std::int64_t multiply_adds = 128 * kibibyte;

// Long enough that the launch's bias is under a thousandth.
constexpr double peak_launch_ns = 8 * millisecond;

bool on_cpu(const Planning& planning) {
    return planning.readings.device().kind == DeviceKind::cpu;
}

int log2_of(std::int64_t bytes) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes))) - 1;
}

// Both amounts are base-2 logarithms of bytes.
void add_read(Job& job, const Settings& settings, int total, int footprint) {
    auto read = job.workload.as<workload::ReadRate>();
    read.width.push_back(settings.width);
    read.group.push_back(settings.group);
    read.contiguous.push_back(settings.contiguous ? 1 : 0);
    read.total.push_back(total);
    read.footprint.push_back(footprint);
    job.workload = read;
    job.timing.variants.push_back({.size = std::int64_t{1} << total});
}

void add_arithmetic(Job& job, const Settings& settings, int items) {
    auto arithmetic = job.workload.as<workload::ArithmeticRate>();
    arithmetic.width.push_back(settings.width);
    arithmetic.group.push_back(settings.group);
    arithmetic.items.push_back(items);
    job.workload = arithmetic;
    job.timing.variants.push_back({.size = items});
}

Job base_job(std::string name, WorkloadCall workload, const Planning& planning) {
    const bool tuning = planning.round == 0;
    return {.name = (tuning ? "tune/" : "") + std::move(name),
            .workload = std::move(workload),
            .timing = {.variants = {},
                       .warmup_blocks = 1,
                       .blocks = (on_cpu(planning) ? 3 : 5) * planning.profile.effort,
                       .budget_ns = second},
            .processes = tuning ? 1 : planning.profile.processes / 2};
}

struct Tuned {
    Settings settings;
    double rate = 0;
};

// The winner only chooses the settings. Its own rate was the luckiest of many, so the peak is measured
// afresh. So that runs of one driver choose alike, each variant counts by its fastest launch, which load
// cannot spoil, and the first of those that are all but as fast as the best wins.
std::optional<Tuned> tuned(const Readings& readings, const std::string& name) {
    constexpr double all_but = 0.995;
    const std::vector<Reading> trials = readings.of("tune/" + name);
    if (trials.empty()) {
        return std::nullopt;
    }
    const Reading& reading = trials.front();
    std::vector<double> rates;
    for (int variant = 0; variant <= reading.last_variant(); ++variant) {
        const double rate =
            work_of(*reading.job, variant) / minimum(reading.values(readings.best_channel(), variant));
        rates.push_back(std::isfinite(rate) ? rate : 0);
    }
    const double best = maximum(rates);
    if (!(best > 0)) {
        return std::nullopt;
    }
    const auto variant =
        std::ranges::find_if(rates, [&](double rate) { return rate >= all_but * best; }) - rates.begin();
    // Both workloads have widths, and only reading can be contiguous.
    const auto tried = reading.job->workload.as<workload::ReadRate>();
    return Tuned{{tried.width.at(variant), static_cast<int>(reading.series("group").at(variant)),
                  !tried.contiguous.empty() && tried.contiguous.at(variant) != 0},
                 rates[variant]};
}

// Eight times any cache, within what the device can hold. The judge checks that against the measured cache.
int log2_of_buffer(const Planning& planning) {
    const Device& device = planning.readings.device();
    const std::int64_t for_cpu =
        std::clamp(16 * planning.readings.topology().cache_bytes, 256 * mebibyte, gibibyte);
    return log2_of(std::min(
        {on_cpu(planning) ? for_cpu : 4 * gibibyte, device.max_buffer_bytes, device.memory_bytes / 4}));
}

Job bandwidth_job(const Planning& planning, const Settings& settings) {
    Job job = base_job("bandwidth", workload::ReadRate{}, planning);
    const int buffer = log2_of_buffer(planning);
    add_read(job, settings, buffer, buffer);
    // The ladder. Small groups, since a footprint cannot be less than what one group reads.
    const Settings ladder = on_cpu(planning) ? Settings{16, 64, true} : Settings{4, 256, false};
    for (int footprint = 16; footprint <= buffer - 2; ++footprint) {
        add_read(job, ladder,
                 on_cpu(planning) ? std::clamp(footprint + 2, 25, std::max(25, buffer - 2)) : buffer - 1,
                 footprint);
    }
    return job;
}

// Enough to fill every compute unit once.
int items_a_wave(const Planning& planning) {
    return static_cast<int>(planning.readings.device().compute_units) * (on_cpu(planning) ? 512 : 2048);
}

Job arithmetic_job(const Planning& planning, const Arithmetic& arithmetic) {
    return base_job(arithmetic.peak.id, workload::ArithmeticRate{arithmetic.type, multiply_adds}, planning);
}

Job arithmetic_peak(const Planning& planning, const Arithmetic& arithmetic, const Tuned& best) {
    Job job = arithmetic_job(planning, arithmetic);
    const double wave_ns = 2 * static_cast<double>(multiply_adds) * items_a_wave(planning) / best.rate;
    // On a CPU a process computes at one of two speeds, by whether its core is shared, so three are too few.
    job.processes *= on_cpu(planning) ? 2 : 1;
    // A power of two, so that runs on one machine mostly choose the same work.
    add_arithmetic(job, best.settings,
                   items_a_wave(planning)
                       << std::clamp(std::lround(std::log2(peak_launch_ns / wave_ns)), 0L, 6L));
    if (&arithmetic != &arithmetics.front()) {
        return job;
    }
    // Scaling: up to one work-group on each compute unit, and then more on each.
    const auto units = static_cast<int>(planning.readings.device().compute_units);
    for (int groups = 1; groups <= 32 * units;
         groups = groups < units ? std::min(2 * groups, units) : 2 * groups) {
        add_arithmetic(job, best.settings, groups * best.settings.group);
    }
    return job;
}

Jobs fixed_jobs(const Planning& planning) {
    const Device& device = planning.readings.device();
    const std::int64_t room = std::int64_t{1}
                              << log2_of(std::min(device.max_buffer_bytes, device.memory_bytes / 8));
    Jobs jobs;
    const auto add = [&](std::string_view name, const WorkloadCall& workload, std::int64_t size) -> Job& {
        Job& job = jobs.emplace_back(base_job(std::string(name), workload, planning));
        job.timing.variants = {{size}};
        return job;
    };
    add("product", workload::ProductRate{},
        on_cpu(planning)   ? 256
        : room >= gibibyte ? 4096
                           : 1024)
        .slow_to_build = true;
    add("csr", workload::CsrRate{}, std::min(on_cpu(planning) ? mebibyte / 2 : 16 * mebibyte, room / 32));
    // Pinning and checking take longer than the transfers, so a quick run moves less.
    const std::int64_t gpu_bytes = (planning.profile.effort > 1 ? 128 : 64) * mebibyte;
    for (const auto command : {workload::TransferCommand::write, workload::TransferCommand::read}) {
        Job& job = add(name_of(command), workload::Transfer{command, workload::HostMemory::pinned},
                       std::min(on_cpu(planning) ? 16 * mebibyte : gpu_bytes, room));
        job.timing.blocks *= 4;
        job.processes *= 2;  // other machines' guests share the bus
    }
    return jobs;
}

}  // namespace

// A CPU driver compiles each variant anew, so it gets only those that can win there.
Job bandwidth_tuning(const Planning& planning) {
    Job job = base_job("bandwidth", workload::ReadRate{}, planning);
    const int bytes = log2_of_buffer(planning) - 1;
    for (const int width : on_cpu(planning) ? std::vector{8, 16} : std::vector{1, 2, 4, 8, 16}) {
        for (const int group :
             on_cpu(planning) ? std::vector{256, 2048} : std::vector{64, 128, 256, 512, 1024}) {
            for (int contiguous = 0; contiguous <= (on_cpu(planning) ? 1 : 0); ++contiguous) {
                add_read(job, {width, group, contiguous != 0}, bytes, bytes);
            }
        }
    }
    return job;
}

Job arithmetic_tuning(const Planning& planning, const Arithmetic& arithmetic) {
    Job job = arithmetic_job(planning, arithmetic);
    const bool fp32 = &arithmetic == &arithmetics.front();
    const std::vector<int> gpu_groups = fp32 ? std::vector{64, 128, 256, 512, 1024} : std::vector{128, 256};
    for (const int width : on_cpu(planning) ? std::vector{4, 8, 16} : std::vector{1, 2, 4, 8}) {
        for (const int group : !on_cpu(planning) ? gpu_groups : fp32 ? std::vector{8, 64} : std::vector{8}) {
            add_arithmetic(job, {width, group}, items_a_wave(planning));
        }
    }
    return job;
}

Jobs plan(const Planning& planning) {
    if (planning.round == 0) {
        Jobs jobs{bandwidth_tuning(planning)};
        for (const Arithmetic& arithmetic : arithmetics) {
            jobs.push_back(arithmetic_tuning(planning, arithmetic));
        }
        jobs.back().slow_to_build = true;  // they all share one program
        return jobs;
    }
    if (planning.round > 1) {
        return {};
    }
    Jobs jobs = fixed_jobs(planning);
    if (const std::optional<Tuned> best = tuned(planning.readings, "bandwidth")) {
        jobs.push_back(bandwidth_job(planning, best->settings));
    }
    for (const Arithmetic& arithmetic : arithmetics) {
        if (const std::optional<Tuned> best = tuned(planning.readings, arithmetic.peak.id)) {
            jobs.push_back(arithmetic_peak(planning, arithmetic, *best));
        }
    }
    return jobs;
}

}  // namespace tickproof::suites::peaks
