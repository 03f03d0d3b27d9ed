#pragma once

#include <span>
#include <string>
#include <vector>

namespace tickproof {

// Why a result cannot be a pass, although nothing failed. describe() has the words for each.
enum class DoubtKind {
    // Of one run, trace or file.
    incomplete,
    stopped_early,
    failed,
    unexplained_timeout,
    resource_limit,
    program_ended_badly,
    measured_nothing,
    nothing_measured,
    not_counted,
    not_measured,
    no_sample,
    no_duration,
    too_few_samples,
    never_varies,
    layer_not_loaded,
    no_command_completed,
    records_cut_short,
    records_lost,
    // Of a comparison.
    other_hardware,
    same_readings,
    mixed_drivers,
    driver_unchanged,
    driver_unknown,
    edited_with_the_driver,
    lacks_suite,
    baseline_lacks_suite,
    one_file_a_side,
    busy,
    over_quota,
    shared_gpu,
    throttled,
    unsteady,
    slower_host,
    // Of a night.
    no_baseline,
    unreadable_baseline,
    unserved_gpu,
    // The subject is the whole clause: it was read from a stored verdict, or is a program's own message.
    verbatim,
};

struct Doubt {
    DoubtKind kind = DoubtKind::verbatim;
    std::string subject;  // a noun phrase, for the kinds that take one: "the run", "3 trials"
    std::string where;    // which run or device, when there are several
    std::string suite;    // when it concerns only that one

    bool operator==(const Doubt&) const = default;
};

using Doubts = std::vector<Doubt>;

// A clause: "in the rerun, 3 trials failed".
std::string describe(const Doubt& doubt);
std::vector<std::string> describe(std::span<const Doubt> doubts);

}  // namespace tickproof
