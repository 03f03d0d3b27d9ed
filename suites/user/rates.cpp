// From the bytes and operations that a file declares to rates, and how close those come to the device's
// peaks.

#include <algorithm>
#include <cmath>
#include <ranges>

#include "judge/counts/count_totals.hpp"
#include "stats/summary.hpp"
#include "suites/peaks/peaks.hpp"
#include "user.hpp"

namespace tickproof::suites::user {
namespace {

constexpr const char* bandwidth_peak = "bandwidth";

const peaks::Arithmetic& arithmetic_of(const workload::UserKernel& user) {
    return peaks::arithmetics.at(user.double_precision ? 1 : 0);
}

// By name, in bytes or operations a nanosecond: the best of the settings tried, in the better process.
using Peaks = std::map<std::string, double>;

Peaks read_peaks(const Readings& readings, Findings& findings) {
    Peaks found;
    for (const std::string name : {bandwidth_peak, "fp32", "fp64"}) {
        const std::string job = "peak/" + name;
        double best = 0;
        for (const Reading& reading : readings.of(job)) {
            for (int variant = 0; variant <= reading.last_variant(); ++variant) {
                best = std::fmax(best, peaks::rate_by(readings.best_channel(), reading, variant));
            }
        }
        const char* unit = name == bandwidth_peak ? "GB/s" : "GFLOP/s";
        if (best > 0 && std::isfinite(best)) {
            found[name] = best;
            findings.push_back(kinds::peak.named(name).finding(
                {.value = best,
                 .unit = unit,
                 .summary =
                     fmt::format("The device's {} peak is about {} {}.", name, show_number(best), unit)}));
        } else if (readings.planned(job)) {
            findings.push_back(kinds::peak.named(name).not_measured(readings.why_missing(job)));
        }
    }
    return found;
}

// Zero where the amount is not declared or the peak is not known.
double least_time_ns(std::int64_t amount, const Peaks& found, const std::string& peak) {
    return found.contains(peak) ? static_cast<double>(amount) / found.at(peak) : 0;
}

Finding rate_finding(const FindingKind& family, const Point& point, std::int64_t amount, double least_ns) {
    std::vector<double> rates;
    for (const auto& [process, time_ns] : point.warm->corrected_ns) {
        rates.push_back(static_cast<double>(amount) / time_ns);
    }
    Finding finding = family.named(point.id(), point.axis_words()).estimated(estimate_positive(rates));
    const double share = least_ns / point.time_ns().value();
    if (share > 0) {
        finding.details["share_of_peak"] = share;
    }
    finding.summary =
        fmt::format("{} reaches {} {}{}.", point.subject(), show_number(*finding.value), finding.unit,
                    share > 0 ? fmt::format(", which is {} of the peak", show_percent(share)) : "");
    return finding;
}

Finding floor_finding(const Point& point, double by_memory_ns, double by_arithmetic_ns) {
    // The peaks are those of a short search, and a kernel that also writes can do a little better.
    constexpr double leeway = 1.1;
    const double time_ns = point.time_ns().value();
    const double floor_ns = std::max(by_memory_ns, by_arithmetic_ns);
    const char* bound = by_memory_ns >= by_arithmetic_ns ? "memory" : "arithmetic";
    Finding finding =
        kinds::floor.named(point.id(), point.axis_words())
            .finding({.value = floor_ns,
                      .summary = fmt::format(
                          "{} cannot take under {}, a limit that {} sets; it takes {} times that.",
                          point.subject(), show_time(floor_ns), bound, show_number(time_ns / floor_ns)),
                      .details = {{"bound", std::string(bound)}}});
    if (floor_ns > leeway * time_ns) {
        const bool cached = by_arithmetic_ns <= leeway * time_ns;
        finding.verdict = Grade::limited;
        finding.details["under_floor"] = true;
        finding.summary = fmt::format("{} takes {}, where {} allows no less than {}: {}.", point.subject(),
                                      show_time(time_ns), cached ? "memory" : "arithmetic",
                                      show_time(cached ? by_memory_ns : by_arithmetic_ns),
                                      cached ? "its data stays in the cache, or `bytes` is too high"
                                             : "`flops` is too high, the compiler removed work, or other "
                                               "units such as tensor cores do it");
        finding.remedy = cached ? "For data that comes from memory, read the cold time."
                                : "Check `flops`, and that every result is stored.";
    }
    return finding;
}

std::optional<Finding> traffic_finding(const Readings& readings, const Point& point) {
    const FindingKind kind = kinds::traffic.named(point.id(), point.axis_words());
    const std::vector<Reading> trials = readings.of(point.id() + "/traffic");
    if (trials.empty()) {
        return std::nullopt;
    }
    const Reading& reading = trials.front();
    const double passes = static_cast<double>(reading.samples().size()) / (reading.last_variant() + 1);
    std::vector<double> bytes;
    for (const char* event : traffic_events) {
        const CountTotal total = tickproof::total_of(reading.trial->counts, event);
        if (!total.value) {
            return kind.no_answer(total.reason, total.remedy);
        }
        bytes.push_back(*total.value / passes);
    }
    const auto declared = static_cast<double>(point.user.bytes);
    return kind.finding(
        {.value = bytes[0] + bytes[1],
         .summary =
             fmt::format("{} reads {} of the card's memory and writes {}, where the file declares {} in all.",
                         point.subject(), show_bytes(bytes[0]), show_bytes(bytes[1]), show_bytes(declared)),
         .details = {{"read_bytes", bytes[0]}, {"written_bytes", bytes[1]}, {"declared_bytes", declared}}});
}

// Of the winners, since a sweep's points lie on one vertical line.
std::optional<Figure> roofline(const Points& points, const Peaks& found) {
    std::map<std::string, Series> by_file;
    std::vector<double> intensities{1.0 / 16, 256};
    for (const std::vector<const Point*>& contest : contests(points)) {
        const workload::UserKernel& user = contest.front()->user;
        if (user.bytes > 0 && user.flops > 0 && contest.front()->time_ns()) {
            Series& series =
                by_file
                    .try_emplace(user.label, Series{.name = user.label.empty() ? user.kernel : user.label,
                                                    .joined = false})
                    .first->second;
            series.x.push_back(
                intensities.emplace_back(static_cast<double>(user.flops) / static_cast<double>(user.bytes)));
            series.y.push_back(static_cast<double>(user.flops) / *contest.front()->time_ns());
        }
    }
    if (by_file.empty() || !found.contains(bandwidth_peak)) {
        return std::nullopt;
    }
    Panel panel{.y = {"Rate", "GFLOP/s", true}};
    for (const peaks::Arithmetic& arithmetic : peaks::arithmetics) {
        if (found.contains(arithmetic.peak.id)) {
            panel.series.push_back(peaks::roof(arithmetic, found.at(arithmetic.peak.id),
                                               found.at(bandwidth_peak), minimum(intensities) / 2,
                                               2 * maximum(intensities)));
        }
    }
    std::ranges::copy(by_file | std::views::values, std::back_inserter(panel.series));
    return Figure{.name = "user-roofline",
                  .title = "Your kernels under the device's roof",
                  .caption =
                      "Each dot is the fastest point of one size. Memory limits a dot under the slope, and "
                      "arithmetic one under the flat part. A dot above the slope works from the cache.",
                  .body = SeriesPlot{.x = {"Operations for each byte", "", true}, .panels = {panel}}};
}

}  // namespace

Jobs peak_jobs(const std::vector<workload::UserKernel>& points, const Planning& planning) {
    std::map<std::string, Job> by_name;
    for (const workload::UserKernel& user : points) {
        if (user.bytes > 0 && !by_name.contains(bandwidth_peak)) {
            by_name[bandwidth_peak] = peaks::bandwidth_tuning(planning);
        }
        if (const peaks::Arithmetic& arithmetic = arithmetic_of(user);
            user.flops > 0 && !by_name.contains(arithmetic.peak.id)) {
            by_name[arithmetic.peak.id] = peaks::arithmetic_tuning(planning, arithmetic);
        }
    }
    Jobs jobs;
    for (auto& [name, job] : by_name) {
        job.name = "peak/" + name;
        job.timing.blocks = 3;
        job.processes = 2;
        job.uncounted = true;
        jobs.push_back(std::move(job));
    }
    return jobs;
}

Findings rate_findings(const Readings& readings, const Points& points, Standings& standings) {
    Findings findings;
    const Peaks found = read_peaks(readings, findings);
    if (std::optional<Figure> figure = roofline(points, found)) {
        findings.front().figures.push_back(std::move(*figure));
    }
    for (const Point& point : points) {
        if (!point.time_ns()) {
            continue;
        }
        Standing& standing = standings[&point];
        const std::size_t first = findings.size();
        const double by_memory_ns = least_time_ns(point.user.bytes, found, bandwidth_peak);
        const double by_arithmetic_ns =
            least_time_ns(point.user.flops, found, arithmetic_of(point.user).peak.id);
        if (point.user.bytes > 0) {
            standing.gigabytes_per_s =
                findings.emplace_back(rate_finding(kinds::bandwidth, point, point.user.bytes, by_memory_ns))
                    .value;
        }
        if (point.user.flops > 0) {
            standing.gigaflops_per_s =
                findings.emplace_back(rate_finding(kinds::flops, point, point.user.flops, by_arithmetic_ns))
                    .value;
        }
        if (by_memory_ns + by_arithmetic_ns > 0) {
            const Finding& floor =
                findings.emplace_back(floor_finding(point, by_memory_ns, by_arithmetic_ns));
            standing.share_of_roof = *floor.value / *point.time_ns();
            if (floor.verdict != Grade::trusted) {
                standing.caveats.emplace_back("under_floor");
            }
        }
        if (std::optional<Finding> traffic = traffic_finding(readings, point)) {
            standing.traffic_bytes = findings.emplace_back(std::move(*traffic)).value;
        }
        // A time that is near zero has these in some runs and not in others.
        for (Finding& finding : findings | std::views::drop(first)) {
            finding.incidental = true;
        }
    }
    return findings;
}

}  // namespace tickproof::suites::user
