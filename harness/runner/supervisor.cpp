#include "runner/supervisor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>

#include "judge/job_kinds.hpp"
#include "judge/timeouts.hpp"
#include "model/units.hpp"
#include "runner/side_by_side.hpp"
#include "runs/records.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// The run has failed by then, and each further hang or crash only delays the report.
constexpr int crashes_of_a_case = 2;
constexpr int crashing_cases_of_a_workload = 4;
constexpr std::size_t abandoned_workloads_of_a_device = 3;
constexpr std::size_t stopped_workers_of_a_device = 3;

// Long enough that load, or a deadline shorter than a build, cannot pass for a hang.
double retry_deadline_s(double deadline_s) {
    return std::max(3 * deadline_s, least_hang_s);
}

// A driver need not show any progress before its whole queue is done, which load delays.
double queue_allowance_s(const Job& job) {
    constexpr double slowdown_by_load = 4;
    return slowdown_by_load * static_cast<double>(job.timing.queued_ns) / second;
}

// Where each driver keeps what it builds. A cache that is switched off is not an empty one: an H100 then
// takes many times as long to make a context as it does on a first start.
constexpr std::array build_cache_variables{"XDG_CACHE_HOME", "POCL_CACHE_DIR",      "CUDA_CACHE_PATH",
                                           "NEO_CACHE_DIR",  "AMD_COMGR_CACHE_DIR", "MESA_SHADER_CACHE_DIR"};

Trial trial_from(const Reply& reply, double deadline_s) {
    if (reply.kind == Reply::Kind::answered) {
        auto trial = from_line<Trial>(reply.answer.json);
        trial.samples = reply.answer.samples;
        return trial;
    }
    if (reply.kind == Reply::Kind::silent) {
        return {.status = Status::timeout,
                .message = fmt::format("the worker made no progress for {} s", deadline_s),
                .silence_s = deadline_s};
    }
    // A person, a scheduler, a limit, the out-of-memory killer or tickproof itself ends a worker so, not a
    // driver.
    constexpr std::array outside_signals{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGXCPU, SIGXFSZ};
    constexpr std::array own_statuses{2, 127};
    const bool from_outside = std::ranges::count(outside_signals, reply.ending.signal) > 0 ||
                              std::ranges::count(own_statuses, reply.ending.status) > 0;
    return {.status = from_outside ? Status::error : Status::crash,
            .message = "the worker " + reply.ending.describe()};
}

bool is_untimed(const WorkerRequest& request) {
    return registered<Workload>().at(request.job->workload.name).untimed;
}

auto identity_of(const Job& job) {
    return std::tuple(job.suite, job.name, job.round);
}

}  // namespace

Supervisor::Supervisor(const Manifest& manifest, Environment environment, Store store)
    : manifest_(manifest),
      environment_(std::move(environment)),
      store_(std::move(store)),
      neighbours_(manifest.topology.cache_bytes) {}

void Supervisor::run(int job, std::uint64_t seed) {
    if (std::string reason = reason_to_skip(job); !reason.empty()) {
        store_({.job = job, .process = process_, .status = Status::skipped, .message = std::move(reason)});
        return;
    }
    const std::string form = form_of(manifest_.jobs.at(job));
    const double planned_s = manifest_.plan.deadline_s + queue_allowance_s(manifest_.jobs.at(job));
    // Once a deadline too short to prove a hang has been missed, the next silence must be able to.
    const double deadline_s = timeouts_.empty() ? planned_s : std::max(planned_s, least_hang_s);
    Trial trial = attempt(job, seed, deadline_s);
    const bool timed_out = trial.status == Status::timeout;
    if (timed_out || (trial.status == Status::crash && ++crashes_[job] < crashes_of_a_case)) {
        Trial first = trial;
        store_(std::move(trial));
        trial = attempt(job, seed, retry_deadline_s(planned_s), timed_out);
        if (timed_out) {
            timeouts_.push_back(std::move(first));
            timeouts_.push_back(
                {.job = job, .status = trial.status, .silence_s = trial.silence_s, .load = trial.load});
        }
    }

    if (!trial.limit.empty()) {
        if (++failures_under_limits_[form] == crashing_cases_of_a_workload) {
            abandoned_workloads_.insert(form);
        }
    } else if (trial.status == Status::timeout) {
        trial.status = Status::hang;
        abandoned_workloads_.insert(form);
    } else if (trial.status == Status::crash) {
        crashes_[job] = crashes_of_a_case;
        if (++crashing_cases_[form] == crashing_cases_of_a_workload) {
            abandoned_workloads_.insert(form);
        }
    }
    if (abandoned_workloads_.contains(form) && manifest_.jobs.at(job).workload.is<workload::UserKernel>()) {
        abandoned_kernels_.insert(form);
    }
    store_(std::move(trial));
}

void Supervisor::build_ahead(std::vector<WorkerRequest> requests) {
    // Each costs a context, and with four the slowest single build takes longest.
    constexpr std::size_t most_workers = 4;
    const auto workers =
        static_cast<int>(std::min({most_workers, requests.size(), manifest_.topology.cpus.size()}));
    if (workers < 2 || !suspected_limits(0).empty()) {
        return;
    }
    const double deadline_s = manifest_.plan.deadline_s;
    for (const auto& [index, worker, reply] : ask_side_by_side(requests, workers, environment_, deadline_s)) {
        Trial trial = trial_from(reply, deadline_s);
        // A card that takes only one process at a time refuses the others, so a failed call proves nothing.
        if (trial.status == Status::error || trial.status == Status::unsupported ||
            (trial.status == Status::ok && !is_untimed(requests[index]))) {
            continue;
        }
        trial.process = process_ + 1 + worker;
        trial.output = reply.output;
        trial.load.reset();  // it holds the other workers
        made_ahead_[identity_of(*requests[index].job)] = std::move(trial);
    }
    process_ += workers;
}

void Supervisor::dismiss_worker() {
    worker_.reset();
    ending_worker_.reset();
    empty_cache_.reset();
}

void Supervisor::replace_worker() {
    if (worker_ && !empty_cache_ && manifest_.device.kind == DeviceKind::gpu) {
        worker_->stop();
        ending_worker_ = std::move(worker_);
    } else {
        dismiss_worker();
    }
}

// Returns what the driver printed meanwhile.
std::string Supervisor::start_worker(const Job& job) {
    // Such a job may time the start itself.
    if (job.own_process) {
        ending_worker_.reset();
    }
    Environment environment = environment_;
    if (job.cold_caches) {
        empty_cache_.emplace();
        for (const char* name : build_cache_variables) {
            environment[name] = empty_cache_->path();
        }
    }
    worker_ = std::make_unique<WorkerProcess>(environment);
    ++process_;
    if (!ending_worker_) {
        return {};
    }
    // No context is made, and nothing timed, until the last worker is gone.
    const Reply reply = worker_->ask({.api = manifest_.device.api}, manifest_.plan.deadline_s);
    ending_worker_.reset();
    if (reply.kind != Reply::Kind::answered) {
        worker_ = std::make_unique<WorkerProcess>(environment);  // so that the trial meets the failure itself
    }
    return reply.output;
}

Trial Supervisor::attempt(int job, std::uint64_t seed, double deadline_s, bool after_timeout) {
    if (auto ahead = made_ahead_.extract(identity_of(manifest_.jobs.at(job)))) {
        ahead.mapped().job = job;
        return std::move(ahead.mapped());
    }
    const std::string printed = worker_ ? "" : start_worker(manifest_.jobs.at(job));
    const auto neighbours = neighbours_.start(manifest_.jobs.at(job).placement.neighbours);
    Reply reply = worker_->ask({.job = with_source(manifest_.jobs.at(job), manifest_.jobs),
                                .device = manifest_.device,
                                .seed = seed},
                               deadline_s);
    Trial trial = trial_from(reply, deadline_s);
    if (trial.status == Status::ok && !neighbours->held()) {
        trial.status = Status::unsupported;
        trial.message = "a neighbour could not be held on its CPU";
    }
    trial.job = job;
    trial.process = process_;
    trial.output = printed + reply.output;
    if (after_timeout && reply.kind == Reply::Kind::answered) {
        trial.silence_s = reply.longest_silence_s;
    }
    if (reply.kind != Reply::Kind::died && (limits_.contains(RLIMIT_AS) || limits_.contains(RLIMIT_DATA))) {
        peak_address_space_bytes_ =
            std::max(peak_address_space_bytes_, peak_address_space_bytes(worker_->id()));
    }
    if (trial.status != Status::ok && trial.status != Status::unsupported) {
        trial.limit = suspected_limits(reply.ending.signal);
    }
    // What the user's own limits may have caused is no fault. A first timeout still gets its retry.
    if (!trial.limit.empty() && (trial.status != Status::timeout || after_timeout)) {
        trial.status = Status::error;
        trial.message += " under " + trial.limit;
    }
    // After a failed call, commands may still be in flight and the context may be lost.
    if (reply.kind != Reply::Kind::answered || trial.status == Status::error ||
        trial.status == Status::crash) {
        dismiss_worker();
    }
    return trial;
}

std::string Supervisor::suspected_limits(int signal) const {
    // The worker that failed may have needed far more than any before it, and two of the largest buffers.
    const std::int64_t wanted_bytes = 2 * (peak_address_space_bytes_ + manifest_.device.max_buffer_bytes);
    return limits_in_reach(limits_, {wanted_bytes, tasks_of_user(), signal});
}

std::string Supervisor::reason_to_skip(int job) const {
    const std::string& workload = manifest_.jobs.at(job).workload.name;
    if (crashes_.contains(job) && crashes_.at(job) >= crashes_of_a_case) {
        return "the case had crashed twice";
    }
    if (abandoned_workloads_.contains(form_of(manifest_.jobs.at(job)))) {
        return fmt::format("this form of the workload {} had hung or kept failing", workload);
    }
    if (registered<Workload>().at(workload).host_only) {
        return {};
    }
    if (abandoned_workloads_.size() - abandoned_kernels_.size() >= abandoned_workloads_of_a_device) {
        return "the driver had hung or kept failing on several workloads";
    }
    if (judge_timeouts(manifest_, timeouts_).hangs.size() >= stopped_workers_of_a_device) {
        return "the driver had hung in several workers";
    }
    return {};
}

}  // namespace tickproof
