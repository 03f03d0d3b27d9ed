#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/count.hpp"
#include "model/names.hpp"

namespace tickproof {

// What else the machine did during a trial. Times are summed over the CPUs that the process may use. The
// kernel reports them in steps of 10 ms, so they mean little until added over many trials.
struct Load {
    int cpus = 0;
    std::int64_t wall_ns = 0;
    std::int64_t idle_ns = 0;
    std::int64_t steal_ns = 0;  // given to other virtual machines
    std::int64_t own_ns = 0;    // the worker's threads and children
    std::int64_t involuntary_switches = 0;
    std::optional<int> other_gpu_processes;
    std::int64_t throttled_ns = 0;  // for which a cgroup's CPU quota stopped it
    // Of the GPU's engines, the largest share of time that other processes took, where the driver tells.
    std::optional<double> other_gpu_share;
    bool gpu_partly_seen = false;  // processes may be hidden, so the GPU's figures are lower bounds

    std::int64_t foreign_ns() const { return cpus * wall_ns - idle_ns - steal_ns - own_ns; }
    bool gpu_shared() const {
        // A desktop that redraws a clock or a terminal takes less, and delays too few commands to move a mean
        // by more than that.
        constexpr double busy_gpu_share = 0.02;
        return other_gpu_share ? *other_gpu_share > busy_gpu_share : other_gpu_processes > 0;
    }
};

// Why a GPU runs slower than it could. Idling and clocks that an administrator set are not throttling.
enum class Throttle { power, thermal, other };
constexpr std::array<std::string_view, 3> spellings(Throttle /*tag*/) {
    return {"power", "thermal", "other"};
}

constexpr unsigned throttle_bit(Throttle reason, bool active = true) {
    return active ? 1U << static_cast<unsigned>(reason) : 0;
}

std::vector<std::string_view> throttle_names(unsigned throttles);

// A GPU's state at one moment. What its driver does not tell is empty.
struct Telemetry {
    std::int64_t time_ns = 0;  // on the samples' host clock
    std::optional<std::int64_t> clock_mhz;
    std::optional<std::int64_t> power_mw;
    std::optional<std::int64_t> energy_mj;  // since some earlier moment
    std::optional<std::int64_t> temperature_mc;
    std::optional<unsigned> throttles;  // a throttle_bit for each active reason
};

enum class Stamp { queued, submit, start, end, complete };
constexpr std::array<std::string_view, 5> spellings(Stamp /*tag*/) {
    return {"queued", "submit", "start", "end", "complete"};
}
constexpr std::array all_stamps{Stamp::queued, Stamp::submit, Stamp::start, Stamp::end, Stamp::complete};

// An event's profiling stamps as the driver gave them. One that it refused, or left unwritten, is empty.
struct Stamps {
    std::array<std::optional<std::uint64_t>, all_stamps.size()> values;
    int status = 0;  // the event's execution status after the wait; 0 is complete

    std::optional<std::uint64_t>& operator[](Stamp stamp) {
        return values.at(static_cast<std::size_t>(stamp));
    }
    const std::optional<std::uint64_t>& operator[](Stamp stamp) const {
        return values.at(static_cast<std::size_t>(stamp));
    }
};

// Signed, so that a clock that ran backwards does not read as centuries.
constexpr std::int64_t elapsed(std::uint64_t from, std::uint64_t to) {
    return static_cast<std::int64_t>(to - from);
}

// Two readings of the device's own clock, taken by the kernel, in that clock's ticks.
struct OwnClock {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
};

// One timed command. Host times are CLOCK_MONOTONIC_RAW.
struct Sample {
    int variant = 0;
    int batch = 0;  // commands of one batch share a wait, and so their host_end_ns
    int queue = 0;
    std::int64_t host_begin_ns = 0;     // before the enqueue call
    std::int64_t host_enqueued_ns = 0;  // after it
    std::int64_t host_end_ns = 0;       // after the wait
    std::optional<Stamps> stamps;       // empty on a queue without profiling
    std::optional<OwnClock> own_clock;
    std::optional<std::int64_t> duration_ns;  // in place of stamps, where the API gives only this
};

// A duration that a sample gives, in ns.
enum class Channel {
    host,          // before the enqueue call to after the wait
    enqueue,       // the enqueue call alone
    event,         // START to END
    submit_delay,  // QUEUED to SUBMIT
    start_delay,   // QUEUED to START
};

// Empty when the sample lacks the stamps.
std::optional<double> read(const Sample& sample, Channel channel);

enum class Status {
    ok,
    unsupported,   // the device or machine cannot do it
    wrong_answer,  // its timings are void
    error,         // a call failed, or something outside killed the worker
    crash,
    timeout,    // no progress before the deadline, which load alone can cause
    hang,       // no progress again, with a longer deadline
    skipped,    // not tried, after earlier crashes or hangs
    bad_input,  // the user's own file has a mistake
};
constexpr std::array<std::string_view, 9> spellings(Status /*tag*/) {
    return {"ok", "unsupported", "wrong_answer", "error", "crash", "timeout", "hang", "skipped", "bad_input"};
}

// The device's timer, asked directly before and after a trial's samples.
struct TimerBracket {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
};

// One job's raw readings from one process.
struct Trial {
    int job = 0;      // index into the run's jobs
    int process = 0;  // workers are numbered in the order they started
    Status status = Status::ok;
    std::string message;  // why the status is not ok
    std::string output;   // what the driver printed
    std::string limit;    // the user's own resource limit that may have caused an error: "ulimit -v 900000"
    std::optional<double> silence_s;  // of a timeout and its retry: the longest time without progress
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
    std::int64_t context_age_ns = 0;  // at the first sample
    std::size_t warmup_samples = 0;   // how many of the samples come before the counted ones
    std::vector<Sample> samples;
    std::string
        work;  // names the work when its time is proportional to the variant's size, which gives it a floor
    std::optional<TimerBracket> device_timer;
    std::map<std::string, std::vector<std::int64_t>> series;  // other readings, by name with unit
    std::map<std::string, std::string> labels;                // other facts
    std::vector<Count> counts;
    std::vector<Telemetry> telemetry;
    std::optional<Load> load;
    std::string remedy;  // for bad input
};

}  // namespace tickproof
