#include "model/doubt.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tickproof {
namespace {

const char* wording_of(DoubtKind kind) {
    switch (kind) {
        case DoubtKind::incomplete:
            return "{} is incomplete";
        case DoubtKind::stopped_early:
            return "it stopped after {}";
        case DoubtKind::failed:
            return "{} failed";
        case DoubtKind::unexplained_timeout:
            return "a worker stopped in {}, which ran promptly in a new worker";
        case DoubtKind::resource_limit:
            return "trials failed under your own limit {}, so raise it and run again";
        case DoubtKind::program_ended_badly:
            return "the program {}";
        case DoubtKind::measured_nothing:
            return "{} measured nothing";
        case DoubtKind::nothing_measured:
            return "nothing was measured";
        case DoubtKind::not_counted:
            return "{} could not be counted";
        case DoubtKind::not_measured:
            return "{} could not be measured";
        case DoubtKind::no_sample:
            return "{} holds no sample";
        case DoubtKind::no_duration:
            return "{} holds no duration above zero";
        case DoubtKind::too_few_samples:
            return "{} has too few samples to judge";
        case DoubtKind::never_varies:
            return "{} never varies";
        case DoubtKind::layer_not_loaded:
            return "the tracing layer never loaded";
        case DoubtKind::no_command_completed:
            return "no kernel or transfer was seen to complete";
        case DoubtKind::records_cut_short:
            return "the records stop early, because their file could not grow";
        case DoubtKind::records_lost:
            return "some of the program's work went unrecorded: {}";
        case DoubtKind::other_hardware:
            return "the runs are from different machines or devices";
        case DoubtKind::same_readings:
            return "both sides are the same readings, which can show no change";
        case DoubtKind::mixed_drivers:
            return "the {}'s runs used different drivers";
        case DoubtKind::driver_unchanged:
            return "the driver did not change, so no upgrade was tested";
        case DoubtKind::driver_unknown:
            return "the runs do not show that the driver changed";
        case DoubtKind::edited_with_the_driver:
            return "your kernel was edited as well as the driver changed, so the edit could hide a slower "
                   "driver";
        case DoubtKind::lacks_suite:
            return "the candidate did not run {} (--suite narrows a comparison)";
        case DoubtKind::baseline_lacks_suite:
            return "the baseline did not run {}";
        case DoubtKind::one_file_a_side:
            return "one file a side can show only a gross change, and it takes {} to show a small one";
        case DoubtKind::busy:
            return "the machine was busy during the {}";
        case DoubtKind::over_quota:
            return "a CPU quota held back the {}";
        case DoubtKind::shared_gpu:
            return "other processes kept the GPU busy during the {}";
        case DoubtKind::throttled:
            return "the GPU was throttled during the {}";
        case DoubtKind::unsteady:
            return "launches or small reads may have been slow by chance in the {}";
        case DoubtKind::slower_host:
            return "the host ran even plain code more slowly during the {}";
        case DoubtKind::no_baseline:
            return "there is no baseline yet";
        case DoubtKind::unreadable_baseline:
            return "the baseline cannot be read";
        case DoubtKind::unserved_gpu:
            return "this machine has a GPU that no OpenCL driver serves";
        case DoubtKind::verbatim:
            break;
    }
    return "{}";
}

}  // namespace

std::string describe(const Doubt& doubt) {
    const std::string clause = fmt::format(fmt::runtime(wording_of(doubt.kind)), doubt.subject);
    return doubt.where.empty() ? clause : fmt::format("in {}, {}", doubt.where, clause);
}

std::vector<std::string> describe(std::span<const Doubt> doubts) {
    std::vector<std::string> clauses(doubts.size());
    std::ranges::transform(doubts, clauses.begin(), [](const Doubt& doubt) { return describe(doubt); });
    return clauses;
}

}  // namespace tickproof
