#pragma once

// Why does a counter differ between identical runs?

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"

namespace tickproof {

enum class Cause {
    background,
    multiplexing,
    migration,
    cache,
    placement,
    interrupts,
    context_switches,
    work,
    contention,
    blocking
};
constexpr std::array<std::string_view, 10> spellings(Cause /*tag*/) {
    return {"background", "multiplexing",     "migration", "cache",      "placement",
            "interrupts", "context_switches", "work",      "contention", "blocking"};
}

// One of several identical runs, in the order they ran. A cause is tested when every run has its evidence.
struct Repetition {
    double value = 0;
    std::optional<double> background;  // counted in an idle window beside it, scaled to the run's length
    std::optional<double> running_share;
    std::optional<double> migrations;
    std::optional<double> socket_share;  // the part of the value that the first socket counted
    std::optional<double> cache_fill;    // for counters of memory traffic: working set over last-level cache
    std::optional<double> expected;      // the traffic, if no cache absorbed any
    std::optional<double> remote_page_share;
    std::optional<double> huge_page_share;
    std::optional<double> interrupts;
    std::optional<double> context_switches;
    std::optional<double> peak_bytes;
    std::optional<double> instructions;
    std::optional<double> cpu_wait_ns;
    std::optional<double> preemptions;
    std::optional<double> sleeps;
};

// Nothing explains itself, and preemptions and sleeps explain only a count of context switches.
Repetition with_evidence_for(const std::string& event, Repetition repetition);

// The same work with one cause taken away: pinned to a CPU, or too large for the cache.
struct Control {
    Cause removed = Cause::migration;
    std::vector<double> values;
};

// Fewer runs say nothing of a spread.
constexpr std::size_t fewest_repetitions = 3;

struct Variation {
    std::size_t repetitions = 0;
    double centre = 0;  // the median
    double spread = 0;  // the standard deviation, as a share of the mean
    bool varies = false;
    std::vector<Cause> tested;
    std::optional<Cause> cause;  // empty when the count is steady, or the evidence supports none
    std::string evidence;        // a clause on what supports it

    bool has_spread() const { return repetitions >= fewest_repetitions; }
};

// Evidence that has nothing to do with the count names a cause in under 1% of calls.
Variation explain_variation(std::span<const Repetition> repetitions, std::span<const Control> controls = {});

// A clause: "the evidence points to migration", or that it points to none.
std::string cause_clause(const Variation& variation);

// Its value is the spread, in percent. Details: cause ("none" if so), tested, median, repetitions.
Finding variation_finding(std::string id, const std::string& counter, const Variation& variation);

}  // namespace tickproof
