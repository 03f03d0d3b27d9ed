#include <algorithm>
#include <array>
#include <map>

#include "judge/events/neighbours.hpp"
#include "judge/events/stamp_audit.hpp"
#include "queueing.hpp"

namespace tickproof::suites::queueing {
namespace {

// What one mode's events read, against the same kernels run one at a time in the same process.
struct Singles {
    std::size_t readings = 0;
    std::size_t under_floor = 0;
    std::size_t inflated = 0;
    NeighbourTally neighbours;
    std::vector<double> small_ns;

    double inflated_share() const { return static_cast<double>(inflated) / static_cast<double>(readings); }
};

using Alone = std::map<std::pair<int, std::int64_t>, BatchReading>;  // by process and size

Alone readings_alone(const Readings& readings, double unit_ns) {
    std::map<std::pair<int, std::int64_t>, std::vector<double>> all;
    for (const Reading& reading : mixes(readings, Mode::serial)) {
        for (const Sample& sample : reading.samples()) {
            all[{reading.trial->process, reading.variant(sample).size}].push_back(
                read(sample, Channel::event).value_or(0));
        }
    }
    Alone alone;
    const double slack_ns = readings.audit().ticks.duration_slack_ns();
    for (const auto& [key, values] : all) {
        // A cache can beat the floor, and a batch can hide launch cost; it takes both to be short.
        const double least_ns =
            std::min(static_cast<double>(key.second) * unit_ns, quantile(values, 0.05)) / 2;
        alone[key] = {
            .usual_ns = median(values), .spread_ns = robust_spread(values), .least_ns = least_ns - slack_ns};
    }
    return alone;
}

Singles judge_singles(const Readings& readings, Mode mode, const Alone& alone, double unit_ns) {
    // The floor includes the gaps between launches, which a true duration lacks.
    constexpr double floor_margin = 0.9;
    constexpr double inflation = 1.5;
    const double slack_ns = readings.audit().ticks.duration_slack_ns();
    Singles singles;
    for (const Reading& reading : mixes(readings, mode)) {
        for (const Batch& batch : reading.batches()) {
            std::map<int, std::vector<BatchReading>> queues;
            for (const Sample& sample : batch.samples) {
                const std::int64_t size = reading.variant(sample).size;
                const auto usual = alone.find({reading.trial->process, size});
                if (usual == alone.end()) {
                    continue;
                }
                BatchReading& command = queues[sample.queue].emplace_back(usual->second);
                command.reading_ns = read(sample, Channel::event).value_or(0);
                ++singles.readings;
                singles.under_floor +=
                    command.reading_ns < floor_margin * static_cast<double>(size) * unit_ns - slack_ns;
                singles.inflated += command.reading_ns > inflation * command.usual_ns + slack_ns;
                if (size == reading.job->timing.variants.back().size) {
                    singles.small_ns.push_back(command.reading_ns);
                }
            }
            for (const auto& [queue, commands] : queues) {
                singles.neighbours.add(commands);
            }
        }
    }
    return singles;
}

using SinglesByMode = std::map<Mode, Singles>;

Finding floor_finding(double unit_ns) {
    constexpr double bytes_a_pixel = 8;  // read and written
    return floor_kind.finding(
        {.value = bytes_a_pixel / unit_ns,
         .summary = fmt::format("By the host clock the test kernel moves at best {} GB/s, which gives the "
                                "shortest time that it can take: its floor.",
                                show_number(bytes_a_pixel / unit_ns))});
}

Finding under_floor_finding(const SinglesByMode& all) {
    std::int64_t under = 0;
    std::int64_t readings = 0;
    Distribution plot{.x = {"Event time of a small kernel", "ns", true}};
    std::vector<double> medians;
    for (const auto& [mode, singles] : all) {
        under += static_cast<std::int64_t>(singles.under_floor);
        readings += static_cast<std::int64_t>(singles.readings);
        plot.groups.push_back({phrase(mode), singles.small_ns});
        medians.push_back(median(singles.small_ns));
    }
    return under_floor_kind.finding(
        {.verdict = under > 0 ? Grade::limited : Grade::trusted,
         .value = static_cast<double>(under),
         .summary = fmt::format("{} of {} are shorter than memory bandwidth allows.",
                                under > 0 ? fmt::to_string(fmt::group_digits(under)) : "None",
                                show_count(readings, "kernel time")),
         .remedy = under > 0
                       ? "A cache can explain up to four times the floor's rate; more is reported as a fault."
                       : "",
         .figures = {
             {.name = "queueing-singles",
              .title = fmt::format("One small kernel reads from {} to {}, depending on how it is queued",
                                   show_time(minimum(medians)), show_time(maximum(medians))),
              .caption =
                  "Each row is the same kernel. A row that lies apart from the first, or falls in two, "
                  "is reading something other than the kernel.",
              .body = plot}}});
}

Finding neighbour_finding(const SinglesByMode& all) {
    std::vector<const char*> affected;
    std::int64_t credited = 0;
    for (const auto& [mode, singles] : all) {
        if (singles.neighbours.shows_credit()) {
            affected.push_back(phrase(mode));
            credited += static_cast<std::int64_t>(singles.neighbours.credited);
        }
    }
    if (affected.empty() && all.size() < modes.size()) {
        return neighbour_kind.not_measured(
            "Some modes have no usable trial, and the others show no time credited to a neighbour.");
    }
    if (affected.empty()) {
        return neighbour_kind.finding(
            {.value = 0, .summary = "No kernel's time is credited to its neighbour."});
    }
    return neighbour_kind.finding(
        {.verdict = Grade::untrusted,
         .value = static_cast<double>(credited),
         .summary = fmt::format(
             "Time is credited to a neighbour: in {}, a kernel reads too short and the next to it "
             "that much too long ({}).",
             show_count(credited, "case"), fmt::join(affected, ", ")),
         .remedy = "Wait for each kernel whose time you need, and trust only the totals of batches.",
         .key = true,
         .headline = "time in batches is credited to the wrong kernel"});
}

Finding mode_finding(Mode mode, const Singles& singles, const Singles& serial) {
    // Load inflates some readings in every mode.
    constexpr double allowed_excess = 0.1;
    const auto too_short = static_cast<std::int64_t>(singles.neighbours.short_readings);
    const double share = singles.inflated_share();
    const bool doubtful = too_short > 0 || share > serial.inflated_share() + allowed_excess;
    const std::string seen =
        too_short > 0
            ? fmt::format("{} read under half of the floor", show_count(too_short, "kernel"))
            : fmt::format("{} of kernels read over 1.5 times their usual time alone", show_percent(share));
    const FindingKind kind = single_kind.named(std::string(name_of(mode)));
    return kind.finding({.verdict = doubtful ? Grade::limited : Grade::trusted,
                         .value = 100 * share,
                         .summary = fmt::format("Run {}, {}.", phrase(mode), seen),
                         .remedy = doubtful ? "Do not take single timings in this mode." : ""});
}

// Impossible durations are what this looks into; any other fault leaves nothing to look at.
bool stamps_readable(const StampAudit& audit) {
    return std::ranges::none_of(spellings(Fault{}), [&](std::string_view name) {
        const Fault fault = named<Fault>(name).value();
        return fault != Fault::impossible && audit.has(fault);
    });
}

}  // namespace

SingleTimings judge_single_timings(const Readings& readings) {
    const StampAudit& audit = readings.audit();
    const auto nothing = [](const std::string& reason) {
        return Findings{under_floor_kind.not_measured(reason), neighbour_kind.not_measured(reason)};
    };
    if (!audit.best_unit_ns.contains("gain") || mixes(readings, Mode::serial).empty()) {
        return {
            nothing(readings.why_missing(mixes(readings, Mode::serial).empty() ? "mix/serial" : "floor"))};
    }
    const double unit_ns = audit.best_unit_ns.at("gain");
    SingleTimings result{{floor_finding(unit_ns)}};
    if (!stamps_readable(audit)) {
        append(result.findings, nothing("The event timer is untrusted, so single timings cannot be judged."));
        for (const Mode mode : modes) {
            result.believable[mode] = false;
        }
        return result;
    }
    const Alone alone = readings_alone(readings, unit_ns);
    SinglesByMode all;
    for (const Mode mode : modes) {
        if (Singles singles = judge_singles(readings, mode, alone, unit_ns); singles.readings > 0) {
            all[mode] = std::move(singles);
        }
    }
    append(result.findings, {under_floor_finding(all), neighbour_finding(all)});
    for (const auto& [mode, singles] : all) {
        result.findings.push_back(mode_finding(mode, singles, all.at(Mode::serial)));
        result.believable[mode] =
            result.findings.back().verdict == Grade::trusted && readings.events_trusted();
    }
    return result;
}

}  // namespace tickproof::suites::queueing
