#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/topology.hpp"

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

// One of the conditions that a trial alternates between, so that drift touches them alike.
struct Variant {
    std::int64_t size = 0;     // in the workload's own unit: steps, bytes, pixels
    bool profiling = true;     // false: a queue without event stamps
    std::int64_t idle_ns = 0;  // sleep this long first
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

    int queues() const { return mode == Mode::queues ? 4 : 1; }
    int queue_of(std::size_t sample) const { return static_cast<int>(sample) % queues(); }
    std::size_t most_samples() const {
        return variants.size() * static_cast<std::size_t>(warmup_blocks + blocks);
    }
};

// One case of a suite: what a worker is asked to run.
struct Job {
    std::string name;                             // unique in its suite
    std::string workload;                         // see workloads/registry.hpp
    std::map<std::string, std::int64_t> numbers;  // the workload's own parameters
    std::map<std::string, std::string> texts;
    std::map<std::string, std::vector<int>> lists;
    Timing timing;
    std::vector<std::string> events;  // counted on top of the defaults, all in one pass
    std::string block;                // a suite's jobs of one block run back to back, in shuffled order
    Placement placement;
    int processes = 1;         // one trial in each of this many workers
    bool own_process = false;  // a new worker for every trial, for questions about start-up
    bool cold_caches = false;  // with own_process: the driver's build cache is empty

    // Set by the runner.
    std::string suite;
    int round = 0;
    bool counting_pass = false;  // a repeat for events that did not fit; its timings are not used

    std::int64_t number(const std::string& key, std::int64_t otherwise = 0) const {
        return numbers.contains(key) ? numbers.at(key) : otherwise;
    }
    std::string text(const std::string& key) const { return texts.contains(key) ? texts.at(key) : ""; }
};

}  // namespace tickproof
