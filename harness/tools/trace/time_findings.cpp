// Where the time went, as findings, figures and metrics.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/units.hpp"
#include "stats/summary.hpp"
#include "tools/trace/wall_time.hpp"

namespace tickproof::trace {
namespace {

struct PartRule {
    TimePart part;
    const char* title;
    const char* label;   // of its metric
    const char* phrase;  // after "went on"
    const char* meaning;
    Place place;  // of a change in it
    double tolerance;
};

// Kernels repeat closely. What the host's load and caches decide gets the tolerance of a cached build.
constexpr std::array part_rules{
    PartRule{TimePart::start_up, "Start-up", "start-up time", "start-up",
             "until the API is first used, and opening devices", Place::unknown, 0.5},
    PartRule{TimePart::builds, "Builds", "build time", "builds", "building programs and loading kernels",
             Place::driver_calls, 0.5},
    PartRule{TimePart::allocation, "Allocation", "allocation time", "allocation",
             "making and freeing buffers", Place::driver_calls, 0.5},
    PartRule{TimePart::transfers, "Transfers", "transfer time", "transfers", "the device moves data",
             Place::transfer, 0.1},
    PartRule{TimePart::kernels, "Kernels", "kernel time", "kernels", "the device runs kernels",
             Place::execution, 0.05},
    PartRule{TimePart::device_idle, "Device idle", "the device's idle time",
             "launching and waiting with the device idle",
             "launching or waiting while the device runs nothing", Place::driver_calls, 0.1},
    PartRule{TimePart::device, "Device", "the time in launches and waits", "launches, transfers and waits",
             "launching, transferring or waiting; the timer is untrusted", Place::unknown, 0.1},
    PartRule{TimePart::host, "Host", "host time", "the host's own code",
             "the program's own code, with the device idle", Place::host, 0.25}};

constexpr const char* wall_id = "time/wall";
constexpr double wall_tolerance = 0.1;                    // as for the host's time of a launch or a transfer
constexpr double least_wall_change_ns = 5 * millisecond;  // starting a process varies by this much
constexpr double least_part_change = 0.01;  // of the wall time; a part that moves by less is no news

// The first repeat fills the driver's cache and the page cache. It is spared where three others remain.
constexpr std::size_t repeats_with_a_warm_up = 4;

// The headline names a second part from this share up, and a slice of the timeline is drawn from this one.
constexpr double notable_share = 0.1;
constexpr double visible_share = 0.02;

struct MeasuredPart {
    const PartRule* rule;
    std::vector<double> repeats_ns;
    double ns = 0;
    double share = 0;
    std::vector<std::string> notes;
};

bool is_measured(TimePart part, bool device_timed) {
    const bool needs_timer =
        part == TimePart::kernels || part == TimePart::transfers || part == TimePart::device_idle;
    return device_timed ? part != TimePart::device : !needs_timer;
}

std::string show_share(double share) {
    constexpr double least_shown = 0.001;
    return share > 0 && share < least_shown ? "<" + show_percent(least_shown) : show_percent(share);
}

std::string id_of(const PartRule& rule) {
    return fmt::format("time/{}", name_of(rule.part));
}

// Sets the fields of the commands in a part, for one run, and gives the same in words.
std::vector<std::string> describe_commands(const TimeSplit& split, TimePart part, Finding& finding) {
    const auto runs = static_cast<double>(split.repeats.size());
    std::vector<std::string> clauses;
    double count = 0;
    for (const auto& [kind, total] : split.commands) {
        if (part != (kind == TraceKind::kernel ? TimePart::kernels : TimePart::transfers)) {
            continue;
        }
        count += static_cast<double>(total.count) / runs;
        if (kind == TraceKind::kernel) {
            clauses.push_back(show_count(std::llround(count), "launch", "launches"));
        } else if (kind != TraceKind::map && total.ns > 0) {  // a map need not move its bytes
            finding.details[fmt::format("{}_bytes", name_of(kind))] = total.bytes / runs;
            finding.details[fmt::format("{}_gb_per_s", name_of(kind))] = total.bytes / total.ns;
            clauses.push_back(fmt::format("{} {} at {}", name_of(kind), show_bytes(total.bytes / runs),
                                          show_quantity(total.bytes / total.ns, "GB/s")));
        }
    }
    if (part == TimePart::kernels || part == TimePart::transfers) {
        finding.details["count"] = count;
    }
    return clauses;
}

MeasuredPart measure_part(const PartRule& rule, const TimeSplit& split, double wall_ns, Findings& findings) {
    MeasuredPart part{&rule};
    for (const PartTimes& repeat : split.repeats) {
        part.repeats_ns.push_back(repeat.at(static_cast<std::size_t>(rule.part)));
    }
    part.ns = mean(part.repeats_ns);
    part.share = part.ns / wall_ns;
    Finding finding{.id = id_of(rule),
                    .value = part.ns,
                    .unit = "ns",
                    .details = {{"share", part.share}},
                    .per_process = part.repeats_ns};
    part.notes = describe_commands(split, rule.part, finding);
    finding.summary = fmt::format("{} ({}) went on {}{}{}.", show_time(part.ns), show_share(part.share),
                                  rule.phrase, part.notes.empty() ? "" : ": ", fmt::join(part.notes, ", "));
    findings.push_back(std::move(finding));
    return part;
}

std::string largest_parts(std::vector<MeasuredPart> parts, double wall_ns) {
    std::ranges::stable_sort(parts, std::greater(), &MeasuredPart::ns);
    return fmt::format("of {}, {} went on {}{}", show_time(wall_ns), show_time(parts[0].ns),
                       parts[0].rule->phrase,
                       parts[1].share < notable_share
                           ? ""
                           : fmt::format(", and {} on {}", show_time(parts[1].ns), parts[1].rule->phrase));
}

// The terminal has no room for the meanings, nor for several notes in a row.
Table table_of_parts(const std::vector<MeasuredPart>& parts, double wall_ns, bool for_the_page) {
    Table table{.columns = {"Part", "Time", "Share", "What"}};
    for (const MeasuredPart& part : parts) {
        std::vector<std::string> notes = part.notes;
        if (for_the_page) {
            notes = {notes.empty() ? part.rule->meaning : fmt::format("{}", fmt::join(notes, ", "))};
        }
        table.rows.push_back({part.rule->title, show_time(part.ns), show_share(part.share),
                              notes.empty() ? "" : notes.front()});
        for (std::size_t index = 1; index < notes.size(); ++index) {
            table.rows.push_back({"", "", "", notes[index]});
        }
    }
    table.rows.push_back({"Wall time", show_time(wall_ns), "100%", ""});
    return table;
}

Timeline timeline_of(const std::vector<MeasuredPart>& parts, const std::vector<PartTimes>& slices) {
    Timeline timeline{.x = {"Time since the program started", "ns"}};
    for (const MeasuredPart& part : parts) {
        Timeline::Lane& lane = timeline.lanes.emplace_back(
            Timeline::Lane{.label = part.rule->title, .note = show_time(part.repeats_ns.back())});
        double from_ns = 0;
        for (const PartTimes& slice : slices) {
            const double length_ns = std::accumulate(slice.begin(), slice.end(), 0.0);
            if (const double own_ns = slice.at(static_cast<std::size_t>(part.rule->part));
                own_ns > visible_share * length_ns) {
                const bool whole = own_ns > (1 - visible_share) * length_ns;
                lane.spans.push_back({from_ns, from_ns + (whole ? length_ns : own_ns)});
            }
            from_ns += length_ns;
        }
    }
    return timeline;
}

std::vector<Figure> time_figures(const std::vector<MeasuredPart>& parts, const TimeSplit& split,
                                 const Finding& wall) {
    const bool repeated = split.repeats.size() > 1;
    return {
        {.name = "time-parts",
         .title = capitalised(wall.headline),
         .caption =
             fmt::format("The parts add up to the wall time{}. An instant counts once: for kernels or "
                         "transfers while the device runs any, and otherwise for what the program was doing.",
                         repeated ? ", and are means of the repeats" : ""),
         .body = table_of_parts(parts, *wall.value, true),
         .lead = true},
        {.name = "time-line",
         .title =
             repeated ? "When each part took its time, in the last repeat" : "When each part took its time",
         .caption = "Each hundredth of the run is filled by the share that the part had of it, so thin bars "
                    "mean that parts alternated quickly. timeline.json has every call.",
         .body = timeline_of(parts, split.slices),
         .lead = true}};
}

Metric time_metric(MetricRule rule, std::vector<double> repeats_ns) {
    if (repeats_ns.size() >= repeats_with_a_warm_up) {
        repeats_ns.erase(repeats_ns.begin());
    }
    return {.rule = std::move(rule), .unit = "ns", .values = std::move(repeats_ns)};
}

// Each part is judged by itself, and their sums by place say where a change of the wall time arose.
Metrics time_metrics(const std::vector<MeasuredPart>& parts, const Finding& wall) {
    Metrics metrics{time_metric({.id = wall_id,
                                 .label = "the wall time",
                                 .gating = true,
                                 .tolerance = wall_tolerance,
                                 .least_change = least_wall_change_ns},
                                wall.per_process)};
    const double least_ns = std::max(least_wall_change_ns, least_part_change * *wall.value);
    std::map<Place, std::vector<double>> by_place;
    for (const MeasuredPart& part : parts) {
        const PartRule& rule = *part.rule;
        metrics.push_back(time_metric({.id = id_of(rule),
                                       .label = rule.label,
                                       .place = rule.place,
                                       .tolerance = rule.tolerance,
                                       .least_change = least_ns},
                                      part.repeats_ns));
        std::vector<double>& sums_ns = by_place[rule.place];
        sums_ns.resize(part.repeats_ns.size());
        std::ranges::transform(sums_ns, part.repeats_ns, sums_ns.begin(), std::plus());
    }
    by_place.erase(Place::unknown);
    for (const auto& [place, sums_ns] : by_place) {
        metrics.push_back(time_metric({.id = fmt::format("{}/{}", wall_id, name_of(place)),
                                       .label = fmt::format("the wall time's part in {}", name_of(place)),
                                       .place = place,
                                       .least_change = least_ns,
                                       .part_of = wall_id},
                                      sums_ns));
    }
    return metrics;
}

Finding wall_finding(const TraceManifest& manifest) {
    Finding wall{.id = wall_id, .unit = "ns"};
    for (const Repeat& repeat : manifest.repeats) {
        wall.per_process.push_back(static_cast<double>(repeat.end_ns - repeat.begin_ns));
    }
    if (wall.per_process.empty()) {
        wall.per_process = {manifest.duration_s * second};
    }
    wall.value = mean(wall.per_process);
    wall.details["repeats"] = static_cast<double>(wall.per_process.size());
    wall.summary =
        wall.per_process.size() == 1
            ? fmt::format("The program ran for {}.", show_time(*wall.value))
            : fmt::format("The program ran for {} on average, and from {} to {} in {}.",
                          show_time(*wall.value), show_time(minimum(wall.per_process)),
                          show_time(maximum(wall.per_process)), show_count(manifest.runs(), "repeat"));
    return wall;
}

}  // namespace

void report_wall_time(const TimeSplit& split, const TraceManifest& manifest, Judgement& judgement) {
    judgement.sections.emplace_back("time", "Where did the time go?");
    Finding wall = wall_finding(manifest);
    if (*wall.value <= 0) {
        judgement.findings.push_back(
            not_measured(wall_id, "tickproof was stopped before the program ended."));
        return;
    }
    Findings findings;
    std::vector<MeasuredPart> parts;
    for (const PartRule& rule : part_rules) {
        if (!split.repeats.empty() && is_measured(rule.part, split.device_timed)) {
            parts.push_back(measure_part(rule, split, *wall.value, findings));
        } else if (rule.part != TimePart::device) {
            findings.push_back(not_measured(
                id_of(rule), split.repeats.empty()
                                 ? "A trace of format 1 has too few calls to split its time."
                                 : "The device's timer is untrusted, so time/device holds this too."));
        }
    }
    if (!parts.empty()) {
        wall.headline = largest_parts(parts, *wall.value);
        wall.figures = time_figures(parts, split, wall);
        judgement.digest = table_of_parts(parts, *wall.value, false);
    }
    judgement.metrics = time_metrics(parts, wall);
    judgement.findings.push_back(std::move(wall));
    append(judgement.findings, std::move(findings));
}

}  // namespace tickproof::trace
