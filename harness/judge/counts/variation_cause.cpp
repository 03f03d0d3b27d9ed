#include "judge/counts/variation_cause.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "stats/association.hpp"

namespace tickproof {
namespace {

// A count that repeats within this needs no explanation.
constexpr double steady_count_spread = 0.01;
// Shared among all the tests of one call.
constexpr double false_naming_rate = 0.01;
// A cause must account for this share of the variance, or the real one is still unknown.
constexpr double least_explained = 0.5;

using Evidence = std::optional<double> Repetition::*;

struct Companion {
    Cause cause;
    Evidence evidence;
    std::string_view words;
    bool only_adds;  // more of it cannot lower a count
};

constexpr std::array<Companion, 13> companions{{
    {Cause::background, &Repetition::background, "the count in an idle window", true},
    {Cause::multiplexing, &Repetition::running_share, "the share of time that the counter ran", false},
    {Cause::migration, &Repetition::migrations, "the number of moves between CPUs", false},
    {Cause::migration, &Repetition::socket_share, "the split between sockets", false},
    {Cause::placement, &Repetition::remote_page_share, "the share of pages on another node", false},
    {Cause::placement, &Repetition::huge_page_share, "the share of huge pages", false},
    {Cause::interrupts, &Repetition::interrupts, "the number of interrupts", true},
    {Cause::context_switches, &Repetition::context_switches, "the number of context switches", true},
    {Cause::work, &Repetition::peak_bytes, "the memory in use", true},
    {Cause::work, &Repetition::instructions, "the number of instructions", true},
    {Cause::contention, &Repetition::cpu_wait_ns, "the time spent waiting for one", true},
    {Cause::contention, &Repetition::preemptions, "the number of preemptions", true},
    {Cause::blocking, &Repetition::sleeps, "the number of sleeps", true},
}};

// An experiment outranks a correlation, which outranks a mechanism that is merely seen at work.
enum class Proof { mechanism, correlation, experiment };

struct Support {
    Proof proof;
    double strength;
    Cause cause;
    std::string evidence;
};

class Inquiry {
public:
    Inquiry(std::span<const Repetition> repetitions, std::vector<double> values, std::size_t controls)
        : repetitions_(repetitions),
          values_(std::move(values)),
          level_(false_naming_rate / static_cast<double>(controls + known_companions())) {}

    void correlate(const Companion& companion) {
        const std::vector<double> beside = column(companion.evidence);
        if (beside.empty()) {
            return;
        }
        tested.push_back(companion.cause);
        const double together = correlation(values_, beside);
        const double explained = together * together;
        if (explained >= least_explained && (together > 0 || !companion.only_adds) &&
            chance_of_correlation(values_, beside) <= level_) {
            supports.push_back({Proof::correlation, explained, companion.cause,
                                fmt::format("{} accounts for {} of the variance", companion.words,
                                            show_percent(explained))});
        }
    }

    void compare(const Control& control) {
        if (control.values.size() < fewest_repetitions || mean(control.values) <= 0) {
            return;
        }
        tested.push_back(control.removed);
        const double left = relative_spread(control.values);
        const double explained = 1 - std::pow(left / relative_spread(values_), 2);
        if (explained >= least_explained && chance_of_wider_scatter(values_, control.values) <= level_) {
            supports.push_back({Proof::experiment, explained, control.removed,
                                fmt::format("without it the spread falls to {}", show_percent(left))});
        }
    }

    // Bursts need not reach into the idle window next to them, so their size is compared, not their timing.
    void weigh_background() {
        const std::vector<double> idle = column(&Repetition::background);
        const double explained = std::pow(standard_deviation(idle) / standard_deviation(values_), 2);
        // Background that is larger than the count itself was not part of it.
        if (explained >= least_explained && median(idle) <= maximum(values_)) {
            supports.push_back({Proof::mechanism, 3, Cause::background,
                                fmt::format("with nothing running it counts {} ± {}", show_number(mean(idle)),
                                            show_number(standard_deviation(idle)))});
        }
    }

    void weigh_multiplexing() {
        const double share = median(column(&Repetition::running_share));
        // Scaling up can be wrong by about the part that was not seen, and no more.
        if (1 - share >= relative_spread(values_) * share) {
            supports.push_back({Proof::mechanism, 2, Cause::multiplexing,
                                fmt::format("the counter ran for only {} of the time", show_percent(share))});
        }
    }

    void weigh_cache() {
        const double fill = median(column(&Repetition::cache_fill));
        const double seen = median(values_) / median(column(&Repetition::expected));
        if (std::isnan(fill) || std::isnan(seen)) {
            return;
        }
        tested.push_back(Cause::cache);
        // A cache keeps a good part of a working set up to about twice its size.
        if (fill <= 2 && 1 - seen >= relative_spread(values_) * seen && seen < 0.9) {
            supports.push_back(
                {Proof::mechanism, 1, Cause::cache,
                 fmt::format("the working set is {} of the cache, and only {} of its traffic is seen",
                             show_percent(fill), show_percent(seen))});
        }
    }

    std::vector<Cause> tested;
    std::vector<Support> supports;

private:
    // Empty unless every repetition has it.
    std::vector<double> column(Evidence evidence) const {
        std::vector<double> values;
        for (const Repetition& repetition : repetitions_) {
            if (!(repetition.*evidence)) {
                return {};
            }
            values.push_back(*(repetition.*evidence));
        }
        return values;
    }

    // Evidence that never changes cannot correlate, so it spends none of the error rate.
    std::size_t known_companions() const {
        return std::max<std::size_t>(1, std::ranges::count_if(companions, [this](const Companion& companion) {
                                         return standard_deviation(column(companion.evidence)) > 0;
                                     }));
    }

    std::span<const Repetition> repetitions_;
    std::vector<double> values_;
    double level_;
};

struct CauseWords {
    std::string_view name;
    std::string_view remedy;
};

// In the order of Cause.
constexpr std::array<CauseWords, 10> cause_words{{
    {"background activity", "Count on an idle machine, or count enough work to dwarf the background."},
    {"multiplexing", "Count fewer events at once, or stop what else holds the PMU."},
    {"migration", "Pin the program with taskset, or numactl --cpunodebind."},
    {"a cache that absorbs the traffic",
     "Use a working set several times the cache, or flush it between runs."},
    {"page placement", "Bind memory with numactl --membind, and choose huge pages or none with madvise."},
    {"interrupts", "Run on a CPU that serves no device interrupts, or count user scope only."},
    {"context switches", "Give the program CPUs of its own."},
    {"work that differs from run to run",
     "Use the same input and random seed in every run. Random addresses can do it too; `setarch -R` turns "
     "them off."},
    {"competition for CPUs", "Stop other programs, or use no more threads than there are CPUs."},
    {"waits for locks, threads or I/O",
     "Expect it to vary with timing, and compare medians of several runs."},
}};

const CauseWords& words_for(Cause cause) {
    return cause_words.at(static_cast<std::size_t>(cause));
}

}  // namespace

Repetition with_evidence_for(const std::string& event, Repetition repetition) {
    const std::string name = boost::to_lower_copy(event.substr(0, event.find(':')));
    if (name == "context-switches" || name == "cs") {
        repetition.context_switches.reset();
        return repetition;
    }
    if (name == "cpu-migrations" || name == "migrations") {
        repetition.migrations.reset();
    } else if (name == "instructions") {
        repetition.instructions.reset();
    }
    repetition.preemptions = repetition.sleeps = std::nullopt;
    return repetition;
}

Variation explain_variation(std::span<const Repetition> repetitions, std::span<const Control> controls) {
    std::vector<double> values;
    for (const Repetition& repetition : repetitions) {
        values.push_back(repetition.value);
    }
    Variation variation{
        .repetitions = values.size(), .centre = median(values), .spread = relative_spread(values)};
    variation.varies = variation.has_spread() && variation.spread > steady_count_spread;
    if (!variation.varies) {
        return variation;
    }
    Inquiry inquiry(repetitions, std::move(values), controls.size());
    for (const Companion& companion : companions) {
        inquiry.correlate(companion);
    }
    for (const Control& control : controls) {
        inquiry.compare(control);
    }
    inquiry.weigh_background();
    inquiry.weigh_multiplexing();
    inquiry.weigh_cache();

    variation.tested = inquiry.tested;
    std::ranges::sort(variation.tested);
    variation.tested.erase(std::ranges::unique(variation.tested).begin(), variation.tested.end());
    const auto best = std::ranges::max_element(inquiry.supports, {}, [](const Support& support) {
        return std::pair(support.proof, support.strength);
    });
    if (best != inquiry.supports.end()) {
        variation.cause = best->cause;
        variation.evidence = best->evidence;
    }
    return variation;
}

std::string cause_clause(const Variation& variation) {
    return variation.cause ? fmt::format("the evidence points to {}", words_for(*variation.cause).name)
                           : fmt::format("no cause was found among the {} tested", variation.tested.size());
}

Finding variation_finding(std::string id, const std::string& counter, const Variation& variation) {
    if (!variation.has_spread()) {
        return not_measured(std::move(id),
                            fmt::format("{} was counted too few times to show a spread.", counter),
                            "Repeat the work at least 10 times.");
    }
    std::vector<std::string_view> tested;
    tested.reserve(variation.tested.size());
    for (const Cause cause : variation.tested) {
        tested.push_back(name_of(cause));
    }
    const std::string spread =
        fmt::format("{} over {} runs", show_percent(variation.spread), variation.repetitions);
    Finding finding{.id = std::move(id),
                    .verdict = variation.varies ? Grade::limited : Grade::trusted,
                    .value = 100 * variation.spread,
                    .unit = "%",
                    .details = {{"cause", std::string(variation.cause ? name_of(*variation.cause) : "none")},
                                {"tested", fmt::format("{}", fmt::join(tested, ", "))},
                                {"median", variation.centre},
                                {"repetitions", static_cast<double>(variation.repetitions)}}};
    if (!variation.varies) {
        finding.summary = fmt::format("{} is steady: it varies by {}.", counter, spread);
    } else if (variation.cause) {
        finding.summary = fmt::format("{} varies by {}, and {}: {}.", counter, spread,
                                      cause_clause(variation), variation.evidence);
        finding.remedy = words_for(*variation.cause).remedy;
    } else {
        finding.summary = fmt::format("{} varies by {}, and {}.", counter, spread, cause_clause(variation));
        finding.remedy = "Repeat more often to expose a weak cause, and compare medians of several runs.";
    }
    return finding;
}

}  // namespace tickproof
