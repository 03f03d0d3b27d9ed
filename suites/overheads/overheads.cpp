// What does the driver charge for everything but the kernel's work?
#include "overheads.hpp"

namespace tickproof::suites::overheads {

Finding quantity(const Readings& readings, std::string_view job, std::string id, Values per_process,
                 std::string unit, std::string_view before, std::string_view after) {
    if (per_process.empty()) {
        return not_measured(std::move(id), readings.why_missing(job));
    }
    const Estimate found = estimate_positive(per_process);
    const std::string shown = unit == "ns" ? show_time(found.value) : show_number(found.value) + " " + unit;
    Finding finding = estimated(std::move(id), found, std::move(unit));
    finding.summary = fmt::format("{} {}{}.", before, shown, after);
    if (!found.interval) {
        finding.verdict = Grade::limited;
        finding.remedy = "Only one process measured this, so it has no interval; run again.";
    }
    return finding;
}

void add_row(Intervals& plot, std::string label, std::string group, const Finding& finding) {
    if (finding.value) {
        plot.rows.push_back({std::move(label), std::move(group), *finding.value, finding.interval});
    }
}

namespace {

Findings judge(const Readings& readings) {
    Findings findings = judge_launches(readings);
    append(findings, judge_transfers(readings));
    append(findings, judge_lifetimes(readings));
    append(findings, judge_cheap_calls(readings));
    append(findings, judge_waiting(readings));
    return findings;
}

TimedParts overhead_parts(const Reading& reading) {
    // From here on, a transfer of pageable or mapped memory is mostly a memcpy. That runs at half its speed
    // for minutes on a host whose memory others share.
    constexpr double copied_bytes = 256 * kibibyte;
    const std::vector<double> host_copies_ns = reading.series("host_copy_ns");
    TimedParts parts = timed_parts(reading);
    for (TimedPart& part : parts) {
        if (part.size >= copied_bytes && !host_copies_ns.empty()) {
            part.host_copy_ns = median(host_copies_ns);
        }
        part.driver_free = part.name == "host_copy";
        if (reading.job->name == "threads" && part.name != "threads_1") {
            part.tolerance = noisy_part_tolerance;  // they contend for the driver's locks
        }
        // The kernel that is waited for has the length that the calibration chose.
        part.size += static_cast<double>(reading.job->workload.as<workload::Waiting>().steps);
    }
    return parts;
}

const Registration<Suite> overheads{
    {.name = "overheads",
     .question = "What do launches, transfers, builds and waiting cost?",
     .position = 90,
     .plan = plan,
     .judge = judge,
     .metrics = metrics(),
     .exemptions =
         {{"waiting/*_cpu",
           "Some kernels count CPU time in steps as long as a wait; waiting/* compares its total."}},
     .timed_parts = overhead_parts}};

}  // namespace

// What comparisons judge. A host's own drift moves all of these by more than the default tolerance.

namespace {

constexpr double steady = 0.1;      // the best of several visits
constexpr double launching = 0.12;  // the same, but it follows the host's speed
constexpr double lucky = 0.15;      // the fastest samples, which follow it more closely
constexpr double unsteady = 0.5;    // a compiler's work, which follows it in full
constexpr double one_trial = 0.6;   // one short trial in each process
constexpr double staged =
    1.5;  // the host's memory sets the calibration; its case is held to less, beside a memcpy
constexpr double wild = 1;  // a tail, or a call that takes a microsecond or allocates

void add_launch_rules(std::vector<MetricRule>& rules) {
    const auto part = [](const char* name, Place place) {
        return MetricRule{.id = fmt::format("launch/{}", name),
                          .label = fmt::format("a launch's {}", name_of(place)),
                          .place = place,
                          .by_events = place != Place::enqueue,
                          .part_of = "launch"};
    };
    rules.insert(
        rules.end(),
        {{.id = "launch", .label = "launch time", .gating = true, .tolerance = launching},
         {.id = "launch/fastest", .label = "the fastest launch time", .gating = true, .tolerance = lucky},
         {.id = "launch/profiling", .label = "launch time with profiling", .tolerance = lucky},
         {.id = "launch/tail", .label = "the tail of launch time", .aspect = Aspect::tail, .tolerance = wild},
         {.id = "launch/rate/*",
          .label = "the launch rate (host threads: *)",
          .higher_is_better = true,
          .tolerance = one_trial},
         part("call", Place::enqueue),
         part("execution", Place::execution),
         part("queue", Place::queue),
         part("wake_up", Place::wake_up)});
}

void add_transfer_rules(std::vector<MetricRule>& rules) {
    const auto add = [&](std::string id, std::string label, bool rate, double tolerance) -> MetricRule& {
        return rules.emplace_back(MetricRule{.id = std::move(id),
                                             .label = std::move(label),
                                             .place = Place::transfer,
                                             .higher_is_better = rate,
                                             .tolerance = tolerance});
    };
    for (const Direction& direction : directions) {
        const std::string best = best_transfer_name(direction);
        add(best + "/rate", fmt::format("the best {} rate", name_of(direction.command)), true, steady)
            .gating = true;
        add(best + "/latency", fmt::format("the best {} latency", name_of(direction.command)), false, lucky);
        for (const Route& route : routes) {
            const std::string job = transfer_job_name(direction, route);
            add(job + "/rate", fmt::format("the {} rate ({})", name_of(direction.command), route.label), true,
                route.staged() ? staged : one_trial);
            add(job + "/latency", fmt::format("the {} latency ({})", name_of(direction.command), route.label),
                false, one_trial);
        }
    }
    add("transfer/duplex/together", "the rate both ways at once", true, one_trial);
}

}  // namespace

std::vector<MetricRule> metrics() {
    constexpr double notable_cores = 0.5;
    std::vector<MetricRule> rules{
        {.id = "build/cached",
         .label = "cached build time",
         .place = Place::build,
         .gating = true,
         .tolerance = unsteady},
        {.id = "build/cold", .label = "cold build time", .place = Place::build, .tolerance = unsteady},
        {.id = "*/create",
         .label = "the time to create a *",
         .tolerance = wild,
         .least_change = 10 * microsecond},
        {.id = "waiting/*",
         .label = "the share of one core that waiting takes (*)",
         .place = Place::wake_up,
         .least_change = notable_cores}};
    add_launch_rules(rules);
    add_transfer_rules(rules);
    return rules;
}

}  // namespace tickproof::suites::overheads
