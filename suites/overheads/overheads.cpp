// What does the driver charge for everything but the kernel's work?
#include "overheads.hpp"

namespace tickproof::suites::overheads {

Finding quantity(const Readings& readings, std::string_view job, const FindingKind& kind, Values per_process,
                 std::string_view before, std::string_view after) {
    if (per_process.empty()) {
        return kind.not_measured(readings.why_missing(job));
    }
    const Estimate found = estimate_positive(per_process);
    const std::string shown =
        kind.unit == "ns" ? show_time(found.value) : show_number(found.value) + " " + kind.unit;
    Finding finding = kind.estimated(found);
    finding.summary = fmt::format("{} {}{}.", before, shown, after);
    if (!found.interval) {
        leave_undecided(finding);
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

FindingKinds all_kinds() {
    using namespace kinds;
    FindingKinds all{
        cached_build, cold_build,   create,           release,        first_use,       call,
        any_call,     waiting,      launch,           fastest_launch, profiled_launch, launch_tail,
        launch_rate,  launch_call,  launch_execution, launch_queue,   launch_wake_up,  batched_launch,
        batched_call, batched_rest, graph_step,       lazy_launch};
    for (const Direction& direction : directions) {
        all.insert(all.end(), {best_rate(direction), best_latency(direction)});
        for (const Route& route : routes) {
            all.insert(all.end(), {transfer_rate(direction, route), transfer_latency(direction, route)});
        }
    }
    all.insert(all.end(), {duplex_in_turn, duplex_together});
    return all;
}

Findings judge(const Readings& readings) {
    Findings findings = judge_launches(readings);
    append(findings, judge_transfers(readings));
    append(findings, judge_lifetimes(readings));
    append(findings, judge_cheap_calls(readings));
    append(findings, judge_waiting(readings));
    append(findings, judge_graphs(readings));
    return findings;
}

TimedParts overhead_parts(const Reading& reading) {
    // From here on, a transfer of pageable or mapped memory is mostly a memcpy. That runs at half its speed
    // for minutes on a host whose memory others share.
    constexpr double copied_bytes = 256 * kibibyte;
    // After a user event, a launch from a new thread takes 7 or 9 µs on an H100, and otherwise 4.5.
    constexpr double unsteady_launch_ns = 4.5 * microsecond;
    const std::vector<double> host_copies_ns = reading.series("host_copy_ns");
    TimedParts parts = timed_parts(reading);
    for (TimedPart& part : parts) {
        if (part.size >= copied_bytes && !host_copies_ns.empty()) {
            part.host_copy_ns = median(host_copies_ns);
        }
        part.driver_free = part.name == "host_copy";
        if (const auto threads = std::ranges::find(thread_counts, part.name, thread_part);
            threads != thread_counts.end()) {
            part.words = "launches from " + show_count(*threads, "thread");
            const auto launches = reading.job->workload.as<workload::LaunchThreads>().launches;
            part.chance_cost_ns = {.cause = ChanceCause::user_events,
                                   .most = unsteady_launch_ns * static_cast<double>(*threads * launches)};
            if (*threads > 1) {
                part.tolerance = noisy_part_tolerance;  // they contend for the driver's locks
            }
        }
        // The kernel that is waited for has the length that the calibration chose.
        part.size += static_cast<double>(reading.job->workload.as<workload::Waiting>().steps);
    }
    return parts;
}

Answer cost_answer(const Readings& /*readings*/, const Findings& findings) {
    std::vector<std::string> clauses;
    for (const auto& [words, kind] : {std::pair("a launch and its wait take", kinds::launch),
                                      std::pair("a cold build takes", kinds::cold_build),
                                      std::pair("a cached build takes", kinds::cached_build)}) {
        if (kind.measured_in(findings) != nullptr) {
            clauses.push_back(fmt::format("{} {}", words, kind.shown_in(findings)));
        }
    }
    return {.summary = clauses.empty() ? "" : as_sentence(fmt::format("{}", fmt::join(clauses, "; ")))};
}

const Registration<Suite> overheads{
    {.name = "overheads",
     .question = "What do launches, transfers, builds and waiting cost?",
     .position = 90,
     .plan = plan,
     .judge = judge,
     .answer = cost_answer,
     .findings = all_kinds(),
     .exemptions =
         {{"waiting/*_cpu",
           "Some kernels count CPU time in steps as long as a wait; waiting/* compares its total."}},
     .timed_parts = overhead_parts,
     .not_under_cuda =
         "there are no buffers to map, and without stamps a launch cannot be split at its start and end"}};

}  // namespace
}  // namespace tickproof::suites::overheads
