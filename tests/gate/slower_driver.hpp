// Edits a real run's raw readings into what a slower driver would have left: every clock agrees on the delay,
// so that it is a slowdown and no timer fault.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "model/run.hpp"

namespace tickproof::gate {

// A command with its wait, a batch, a whole program, or one entry of a series of durations.
struct TimedWork {
    const Job& job;
    std::string series;  // empty for commands
    std::int64_t size;   // of the first command's variant
    int number;  // counts that series or size of that job through the run, from 0; warm-up does not count
    double time_ns;
};
// How many times as long the work takes.
using Slowdown = std::function<double(const TimedWork&)>;

// A map of the host's clock onto itself that stretches some spans, and delays all that follows them.
class StretchedClock {
public:
    // In the order of time.
    void stretch(std::int64_t begin_ns, std::int64_t end_ns, double factor) {
        if (factor != 1) {
            spans_.push_back({begin_ns, end_ns, factor, delay_at(begin_ns)});
        }
    }

    std::int64_t delay_at(std::int64_t time_ns) const {
        const auto next = std::ranges::upper_bound(spans_, time_ns, {}, &Span::begin_ns);
        if (next == spans_.begin()) {
            return 0;
        }
        const Span& span = *(next - 1);
        const auto inside_ns = static_cast<double>(std::min(time_ns, span.end_ns) - span.begin_ns);
        return span.earlier_delay_ns + std::llround((span.factor - 1) * inside_ns);
    }

    void move(std::int64_t& time_ns) const { time_ns += delay_at(time_ns); }

private:
    struct Span {
        std::int64_t begin_ns;
        std::int64_t end_ns;
        double factor;
        std::int64_t earlier_delay_ns;
    };
    std::vector<Span> spans_;
};

class SlowerDriver {
public:
    explicit SlowerDriver(Slowdown slowdown) : slowdown_(std::move(slowdown)) {}

    Run edit(Run run) {
        for (Trial& trial : run.trials) {
            const Job& job = run.manifest.jobs.at(trial.job);
            if (job.suite == "workloads") {
                stretch_programs(job, trial);
            } else {
                stretch_batches(job, trial);
                lengthen_durations(job, trial);
            }
            move_clocks(trial);
        }
        return run;
    }

private:
    double factor_of(const Job& job, const std::string& series, std::int64_t size, std::int64_t time_ns,
                     bool warm_up = false) {
        int& count = counts_[{&job, series, size}];
        return slowdown_({job, series, size, warm_up ? count : count++, static_cast<double>(time_ns)});
    }

    void stretch_batches(const Job& job, const Trial& trial) {
        int batch = -1;
        for (const Sample& first : trial.samples) {
            if (std::exchange(batch, first.batch) != first.batch) {
                clock_.stretch(first.host_begin_ns, first.host_end_ns,
                               factor_of(job, "", job.timing.variants.at(first.variant).size,
                                         first.host_end_ns - first.host_begin_ns,
                                         std::cmp_less(&first - trial.samples.data(), trial.warmup_samples)));
            }
        }
    }

    // A program's runs are bracketed as FORM/SIZE, and the form `host` uses no driver.
    void stretch_programs(const Job& job, const Trial& trial) {
        std::map<std::int64_t, std::pair<std::int64_t, double>> runs;
        for (const auto& [series, begins_ns] : trial.series) {
            const std::string name = series.substr(0, series.rfind('/'));
            if (series == name + "/begin_ns" && name.find('/') != std::string::npos &&
                !name.starts_with("host/")) {
                const std::vector<std::int64_t>& ends_ns = trial.series.at(name + "/end_ns");
                for (std::size_t at = 0; at < begins_ns.size(); ++at) {
                    runs[begins_ns[at]] = {ends_ns[at], factor_of(job, name, 0, ends_ns[at] - begins_ns[at])};
                }
            }
        }
        for (const auto& [begin_ns, run] : runs) {
            clock_.stretch(begin_ns, run.first, run.second);
        }
    }

    void lengthen_durations(const Job& job, Trial& trial) {
        for (auto& [series, values] : trial.series) {
            if (series.ends_with("_ns") && series != "host_copy_ns") {
                for (std::int64_t& time_ns : values) {
                    time_ns = std::llround(static_cast<double>(time_ns) * factor_of(job, series, 0, time_ns));
                }
            }
        }
    }

    // A time without stamps grows as the host's bracket around it does.
    std::int64_t stretched_in(const Sample& sample, std::int64_t time_ns) const {
        const std::int64_t added_ns =
            clock_.delay_at(sample.host_end_ns) - clock_.delay_at(sample.host_begin_ns);
        return time_ns + time_ns * added_ns / (sample.host_end_ns - sample.host_begin_ns);
    }

    void move_clocks(Trial& trial) const {
        // No command is queued before its enqueue call begins, which ties the device's clock to the host's.
        std::int64_t offset_ns = std::numeric_limits<std::int64_t>::max();
        for (const Sample& sample : trial.samples) {
            if (sample.stamps) {
                offset_ns = std::min(offset_ns,
                                     elapsed(sample.host_begin_ns, (*sample.stamps)[Stamp::queued].value()));
            } else if (sample.own_clock) {
                offset_ns = std::min(offset_ns, elapsed(sample.host_begin_ns, sample.own_clock->begin));
            }
        }
        const auto delay_of = [&](std::uint64_t stamp) { return clock_.delay_at(elapsed(offset_ns, stamp)); };
        for (Sample& sample : trial.samples) {
            if (sample.stamps && sample.own_clock) {
                sample.own_clock->begin += delay_of((*sample.stamps)[Stamp::start].value());
                sample.own_clock->end += delay_of((*sample.stamps)[Stamp::end].value());
            } else if (sample.own_clock) {
                const std::int64_t span_ns = elapsed(sample.own_clock->begin, sample.own_clock->end);
                sample.own_clock->begin += delay_of(sample.own_clock->begin);
                sample.own_clock->end = sample.own_clock->begin + stretched_in(sample, span_ns);
            }
            if (sample.duration_ns) {
                sample.duration_ns = stretched_in(sample, *sample.duration_ns);
            }
            for (const Stamp stamp : all_stamps) {
                if (sample.stamps && (*sample.stamps)[stamp]) {
                    *(*sample.stamps)[stamp] += delay_of(*(*sample.stamps)[stamp]);
                }
            }
            for (std::int64_t* time_ns :
                 {&sample.host_begin_ns, &sample.host_enqueued_ns, &sample.host_end_ns}) {
                clock_.move(*time_ns);
            }
        }
        for (auto& [series, values] : trial.series) {
            if (series.ends_with("/begin_ns") || series.ends_with("/end_ns")) {
                std::ranges::for_each(values, [this](std::int64_t& time_ns) { clock_.move(time_ns); });
            }
        }
        for (Telemetry& reading : trial.telemetry) {
            clock_.move(reading.time_ns);
        }
        clock_.move(trial.begin_ns);
        clock_.move(trial.end_ns);
    }

    Slowdown slowdown_;
    StretchedClock clock_;
    std::map<std::tuple<const Job*, std::string, std::int64_t>, int> counts_;
};

inline Run slowed(Run run, Slowdown slowdown) {
    return SlowerDriver(std::move(slowdown)).edit(std::move(run));
}

}  // namespace tickproof::gate
