#pragma once

#include <span>

#include "model/job.hpp"
#include "model/trial.hpp"

namespace tickproof {

// Commands that shared one wait.
struct Batch {
    std::span<const Sample> samples;
    double host_ns = 0;     // from the first enqueue to the end of the wait
    double total_size = 0;  // of their variants

    double host_ns_each() const { return host_ns / static_cast<double>(samples.size()); }
};

// One finished trial, with the job that it ran.
struct Reading {
    const Job* job = nullptr;
    const Trial* trial = nullptr;

    // The samples after the warm-up, in the order they were taken.
    std::span<const Sample> samples() const;
    const Variant& variant(const Sample& sample) const;
    int last_variant() const { return static_cast<int>(job->timing.variants.size()) - 1; }
    std::vector<Batch> batches() const;

    // One channel of those samples, of one variant or of all.
    std::vector<double> values(Channel channel, std::optional<int> variant = {}) const;

    // What the workload recorded under this name; empty if nothing.
    std::vector<double> series(const std::string& name) const;
};

}  // namespace tickproof
