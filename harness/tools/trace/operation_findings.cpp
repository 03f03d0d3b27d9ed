#include <fmt/format.h>

#include <algorithm>

#include "model/clean_text.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"
#include "tools/trace/operations.hpp"

namespace tickproof::trace {
namespace {

constexpr double trusted_error_share = 0.01;

// A first run counts as slow when it is this far beyond the later ones, both ways.
constexpr double slow_first_ratio = 2;
constexpr double slow_first_excess_ns = 50 * microsecond;

constexpr std::size_t key_operations = 4;
constexpr std::size_t plotted_operations = 12;

std::string size_of(const Operation& operation) {
    if (operation.size == 0) {
        return operation.kind == TraceKind::map ? "unmaps and other sizes" : "other sizes";
    }
    return operation.kind == TraceKind::kernel
               ? show_count(static_cast<std::int64_t>(operation.size),
                            operation.timer->is_cupti() ? "thread" : "work-item")
               : show_bytes(static_cast<double>(operation.size));
}

std::string build_of(const Operation& operation) {
    return fmt::format("{:08x}", operation.build >> 32U);
}

std::string label_of(const Operation& operation) {
    std::string name = operation.kind == TraceKind::kernel ? shortened(operation.name)
                                                           : std::string(name_of(operation.kind));
    if (operation.one_of_several_builds) {
        name += fmt::format(" [{}{}{}]", build_of(operation), operation.build_detail.empty() ? "" : ": ",
                            shortened(operation.build_detail));
    }
    return fmt::format("{} ({})", name, size_of(operation));
}

// A finding, and the words for what limits it.
struct Graded {
    const Operation* operation;
    Finding finding;
    std::vector<std::string_view> limits;
    std::vector<std::string> clauses;

    void limit(const char* field, std::string_view words, std::string clause, std::string_view remedy) {
        finding.verdict = Grade::limited;
        finding.details[field] = true;
        finding.remedy += fmt::format("{}{}", finding.remedy.empty() ? "" : " ", remedy);
        limits.push_back(words);
        clauses.push_back(std::move(clause));
    }
};

void grade_length(Graded& graded) {
    const Operation& operation = *graded.operation;
    const std::optional<double> error_ns = operation.timer->error_ns(operation.kind);
    if (!error_ns) {
        graded.limit("uncalibrated", "uncalibrated", "the timer's bias for it is unknown",
                     operation.timer->is_cupti() && operation.kind != TraceKind::kernel
                         ? "CUPTI's bias is measured for kernels only; expect microseconds."
                         : "Measure that with `tickproof run --suite timers`.");
    } else if (*error_ns > trusted_error_share * *graded.finding.value) {
        graded.limit(
            "too_short", "too short",
            fmt::format("that is too short for this timer, which is off by {}", show_time(*error_ns)),
            fmt::format("For 1%, time work above {}.", show_time(*error_ns / trusted_error_share)));
    }
}

void grade_first_run(Graded& graded) {
    const Operation& operation = *graded.operation;
    constexpr std::string_view remedy = "Run it once before timing it.";
    if (operation.event.sample_ns.empty()) {
        graded.limit("first_run", "first run",
                     "it ran only once in each process, so this may include warm-up", remedy);
        return;
    }
    for (const Times* times : {&operation.event, &operation.host}) {
        const double later_ns = times->typical_ns();
        if (times->first_ns > std::max(slow_first_ratio * later_ns, later_ns + slow_first_excess_ns)) {
            graded.limit("first_run", "first run",
                         fmt::format("its first run took {}{}", show_time(times->first_ns.value_or(0)),
                                     times == &operation.host ? " on the host's clock" : ""),
                         remedy);
            return;
        }
    }
}

void grade_stalls(Graded& graded) {
    const Operation& operation = *graded.operation;
    const bool on_host = operation.host.stalls > operation.event.stalls;
    if (const Times& times = on_host ? operation.host : operation.event; times.stalls > 0) {
        graded.finding.details["stalls"] = static_cast<double>(times.stalls);
        graded.limit(
            "stalled", "stalled",
            fmt::format("{} stalled or had more to do, taking up to {}{}", show_count(times.stalls, "run"),
                        show_time(times.longest_stall_ns), on_host ? " on the host's clock" : ""),
            "Use the median, not the mean.");
    }
}

void distrust(Graded& graded) {
    const Operation& operation = *graded.operation;
    Finding& finding = graded.finding;
    finding.verdict = Grade::untrusted;
    finding.remedy = "Use host time.";
    std::string cause = "the device's timer showed a fault";
    if (!operation.faults.empty()) {
        const auto& [fault, tally] = commonest_fault(operation.faults);
        finding.fault = fault;
        graded.limits.push_back(name_of(fault));
        cause = fmt::format("in {}, {}", show_count(tally.events, "run"), tally.example());
    }
    finding.summary = fmt::format(
        "The event time of {} is untrusted: {}{}.", label_of(operation), cause,
        operation.host.count == 0 ? "" : "; the host waited " + show_time(operation.host.typical_ns()));
}

Graded grade(const Operation& operation, bool several_devices) {
    const bool kernel = operation.kind == TraceKind::kernel;
    Graded graded{
        &operation,
        {.id = fmt::format("trace/{}{}{}", name_of(operation.kind), kernel ? "/" : "", operation.name),
         .unit = "ns",
         .subject = size_of(operation)}};
    Finding& finding = graded.finding;
    finding.subject += several_devices ? " on " + device_subject(operation.timer->device) : "";
    finding.details = {{"count", static_cast<double>(operation.commands)},
                       {"timed", static_cast<double>(operation.event.count)}};
    if (operation.one_of_several_builds) {
        finding.id += "/" + build_of(operation);
        finding.details["build"] = build_of(operation);
        finding.details["options"] = operation.build_detail;
    }
    if (operation.size != 0) {
        finding.details[kernel ? "work_items" : "bytes"] = static_cast<double>(operation.size);
    }
    if (operation.host.count > 0) {
        finding.details["host_ns"] = operation.host.typical_ns();
    }
    if (operation.timer->untrusted()) {
        distrust(graded);
    } else if (operation.event.count == 0) {
        finding.verdict = Grade::not_measured;
        finding.summary = fmt::format("No run of {} was seen to complete.", label_of(operation));
    } else {
        finding.value = operation.event.typical_ns();
        finding.details["total_ns"] = operation.event.total_ns;
        graded.clauses = {fmt::format("{} reads {} in {}", label_of(operation), show_time(*finding.value),
                                      show_count(operation.event.count, "run"))};
        grade_length(graded);
        grade_first_run(graded);
        grade_stalls(graded);
        finding.summary = fmt::format("{}.", fmt::join(graded.clauses, "; "));
    }
    return graded;
}

Figure operation_table(const std::vector<Graded>& all) {
    constexpr std::array tones{Tone::good, Tone::fair, Tone::bad, Tone::unknown};
    Table table{.columns = {"Verdict", "Command", "Runs", "Event time", "In all", "Host time"}};
    for (const auto& [operation, finding, limits, clauses] : all) {
        table.rows.push_back({fmt::format("{}{}{}", name_of(finding.verdict), limits.empty() ? "" : ": ",
                                          fmt::join(limits, ", ")),
                              label_of(*operation), std::to_string(operation->commands),
                              finding.value ? show_time(*finding.value) : "",
                              finding.value ? show_time(operation->event.total_ns) : "",
                              operation->host.count > 0 ? show_time(operation->host.typical_ns()) : ""});
        table.tones.push_back(tones.at(static_cast<std::size_t>(finding.verdict)));
    }
    const auto trusted = std::ranges::count(table.tones, Tone::good);
    return {.name = "trace-commands",
            .title = fmt::format("{} of {} can be used with no caveat", trusted,
                                 show_count(std::ssize(all), "timing")),
            .caption =
                "Each row is a kernel or transfer of one size, the costliest first. Times are medians "
                "without the first run. Host time is known only where the program waited for that "
                "command alone, and at once.",
            .body = std::move(table),
            .lead = true};
}

std::optional<Figure> operation_plot(const std::vector<Graded>& all) {
    Distribution plot{.x = {"Event time", "ns", true}};
    for (const Graded& graded : all) {
        std::vector<double> values = graded.operation->event.sample_ns;
        values.push_back(graded.operation->event.first_ns.value_or(0));
        std::erase_if(values, [](double ns) { return ns <= 0; });
        if (graded.finding.value && !values.empty() && plot.groups.size() < plotted_operations) {
            plot.groups.push_back({label_of(*graded.operation), std::move(values)});
        }
    }
    if (plot.groups.empty()) {
        return std::nullopt;
    }
    const std::string costliest = plot.groups.front().name;
    return Figure{.name = "trace-times",
                  .title = fmt::format("The device spent the most time on {}", costliest),
                  .caption =
                      "The event times of the costliest commands. Values far to the right of the rest "
                      "are first runs or stalls.",
                  .body = std::move(plot)};
}

}  // namespace

std::string shortened(const std::string& text) {
    constexpr std::size_t most_bytes = 96;
    return text.size() <= most_bytes ? text : valid_utf8(text.substr(0, most_bytes)) + "…";
}

std::string device_subject(const TracedDevice& device) {
    return device.place + " " + device.name;
}

Findings operation_findings(const std::deque<Operation>& operations, bool several_devices) {
    std::vector<Graded> all;
    all.reserve(operations.size());
    for (const Operation& operation : operations) {
        all.push_back(grade(operation, several_devices));
    }
    std::ranges::stable_sort(all, std::greater(), [](const Graded& graded) {
        return (graded.finding.value ? graded.operation->event : graded.operation->host).total_ns;
    });
    Findings findings;
    for (const Graded& graded : all) {
        findings.push_back(graded.finding);
        findings.back().key = findings.size() <= key_operations;
    }
    if (!findings.empty()) {
        findings.front().figures = {operation_table(all)};
    }
    if (std::optional<Figure> plot = operation_plot(all)) {
        findings.front().figures.push_back(std::move(*plot));
    }
    return findings;
}

}  // namespace tickproof::trace
