#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "runner/supervisor.hpp"
#include "runs/run_folder.hpp"
#include "suite/suite.hpp"

namespace tickproof {

// The seed of a job's nth trial. It does not depend on the other jobs, so a run cut down to one suite gives
// that suite the same inputs.
std::uint64_t trial_seed(std::uint64_t run_seed, const Job& job, int trial);

// One run in the making, which its caller advances a trial at a time.
class Measurement {
public:
    // Jobs that the manifest already holds join the main round.
    Measurement(Manifest manifest, const Environment& environment, const std::filesystem::path& folder,
                bool cache_is_empty = false);
    Measurement(const Measurement&) = delete;
    Measurement& operator=(const Measurement&) = delete;

    const Run& run() const { return run_; }

    // What the suites ask for, having seen the rounds before.
    Jobs plan(int round) const;

    // For before the first trial. It does something only where the driver's cache of built kernels is empty.
    // Throws Interrupted.
    void build_ahead();

    // Returns the index that the first of them has in the run.
    int enlist(const Jobs& jobs);

    void add_notice(std::string notice);

    // Runs and stores the job's next trial. Throws Interrupted, also once the folder has refused a write.
    void run_trial(int job);

    // The next trial gets a new worker.
    void dismiss_worker() { supervisor_.dismiss_worker(); }
    void replace_worker() { supervisor_.replace_worker(); }

    void write_manifest();

    Run finish(bool complete);

private:
    // A failure ends the run as an interrupt does, so that a fault which it has shown is still reported.
    void store(const std::function<void()>& write);
    std::optional<CardState> read_card() const;

    Run run_;
    Jobs given_;
    Environment environment_;
    RunWriter writer_;
    Supervisor supervisor_;
    std::int64_t begin_ns_;
    std::map<int, int> trials_begun_;  // by job
    bool cache_is_empty_;
    bool write_failed_ = false;
};

}  // namespace tickproof
