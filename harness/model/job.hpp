#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/topology.hpp"
#include "model/workload_call.hpp"

namespace tickproof {

// How the commands of one batch reach the device.
enum class Mode {
    serial,   // wait for each
    batched,  // enqueue all, then wait
    flushed,  // as batched, with a flush after each
    gated,    // held back by a user event until all are enqueued
    queues,   // as batched, dealt over several queues
};
constexpr std::array<std::string_view, 5> spellings(Mode /*tag*/) {
    return {"serial", "batched", "flushed", "gated", "queues"};
}

// How the driver times the commands of a queue. All but the first two are CUDA's.
enum class TimingMethod {
    none,
    events,    // a command's own event, or a plain pair around it
    gated,     // a pair, held back until both events and the command are enqueued
    graph,     // a pair around the replay of a graph
    activity,  // CUPTI's record of a kernel
};
constexpr std::array<std::string_view, 5> spellings(TimingMethod /*tag*/) {
    return {"none", "events", "gated", "graph", "activity"};
}

enum class VariantKind {
    work,
    marker,     // a command that does nothing
    reference,  // a chain that lasts about as long as the trial's own kernel
    flush,      // a kernel that empties the caches
};
constexpr std::array<std::string_view, 4> spellings(VariantKind /*tag*/) {
    return {"work", "marker", "reference", "flush"};
}

// One of the conditions that a trial alternates between, so that drift touches them alike.
struct Variant {
    std::int64_t size = 0;     // how much work, in the workload's own unit: steps, bytes, pixels
    bool profiling = true;     // false: a queue without event stamps
    std::int64_t idle_ns = 0;  // sleep this long first
    VariantKind kind = VariantKind::work;

    bool operator==(const Variant&) const = default;
};

// What the timing loop does. A block launches every variant once.
struct Timing {
    std::vector<Variant> variants{Variant{}};
    Mode mode = Mode::serial;
    int depth = 1;                    // commands between waits, in every mode but serial
    bool shuffled = true;             // each block takes the variants in a new seeded order
    int warmup_blocks = 2;            // stored and checked like the rest, but left out of estimates
    int blocks = 30;                  // after the warm-up
    int min_blocks = 3;               // run even when the budget is spent
    std::int64_t budget_ns = 0;       // stop early after this long; 0 is no limit
    std::int64_t context_age_ns = 0;  // first wait until the context is this old
    bool finish_queue = false;        // wait for the whole queue, and not only for the batch's events
    std::int64_t queued_ns = 0;       // how much work one batch holds, where that could pass for a hang
    TimingMethod method = TimingMethod::events;  // of the variants with profiling
    int graph_launches = 1;        // how often a graph holds the command; a sample's times are of them all
    std::int64_t patience_ns = 0;  // after this long, three blocks do in place of min_blocks; 0 is never

    int queues() const { return mode == Mode::queues ? 4 : 1; }
    int queue_of(std::size_t sample) const { return static_cast<int>(sample) % queues(); }
    std::size_t most_samples() const {
        return variants.size() * static_cast<std::size_t>(warmup_blocks + blocks);
    }
};

// One case of a suite: what a worker is asked to run.
struct Job {
    std::string name;       // unique in its suite and round
    WorkloadCall workload;  // see workloads.hpp
    Timing timing;
    std::vector<std::string> events;  // counted on top of the defaults, all in one pass
    std::string block;                // a suite's jobs of one block run back to back, in shuffled order
    Placement placement;
    int processes = 1;  // one trial in each of this many workers
    // A new worker for every trial. Its block shares it, and after a start with full caches so may any job.
    bool own_process = false;
    bool cold_caches = false;    // with own_process: the driver's build cache is empty
    bool uncounted = false;      // the events named with -e are not counted on it
    bool fixed_inputs = false;   // its inputs do not depend on the run's seed
    bool slow_to_build = false;  // see Supervisor::build_ahead()

    // Set by the runner.
    std::string suite;
    int round = 0;
    bool counting_pass = false;  // a repeat for events that did not fit; its timings are not used
};

}  // namespace tickproof
