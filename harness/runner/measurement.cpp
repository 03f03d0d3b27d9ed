#include "runner/measurement.hpp"

#include <utility>

#include "judge/events/stamp_audit.hpp"
#include "model/error.hpp"
#include "runner/survey.hpp"
#include "stats/random.hpp"
#include "system/time.hpp"

namespace tickproof {

std::uint64_t trial_seed(std::uint64_t run_seed, const Job& job, int trial) {
    const std::uint64_t seed = job.fixed_inputs ? 0 : run_seed;
    const std::string text = fmt::format("{} {} {} {} {}", seed, job.suite, job.name, job.round, trial);
    std::seed_seq sequence(text.begin(), text.end());
    return Random(sequence)();
}

Measurement::Measurement(Manifest manifest, const Environment& environment,
                         const std::filesystem::path& folder, bool cache_is_empty)
    : run_{.manifest = std::move(manifest)},
      given_(std::exchange(run_.manifest.jobs, {})),
      environment_(environment),
      writer_(folder),
      supervisor_(run_.manifest, environment,
                  [this](Trial trial) {
                      run_.trials.push_back(std::move(trial));
                      if (!write_failed_) {
                          store([&] { writer_.append(run_.trials.back()); });
                      }
                  }),
      begin_ns_(host_now_ns()),
      cache_is_empty_(cache_is_empty) {
    run_.manifest.card_before = read_card();
}

std::optional<CardState> Measurement::read_card() const {
    try {
        return survey_card(environment_, run_.manifest.device);
    } catch (const Interrupted&) {
        return std::nullopt;
    }
}

Jobs Measurement::plan(int round) const {
    const StampAudit audit = audit_stamps(run_);
    const Profile& profile = find_profile(run_.manifest.plan.profile);
    Jobs jobs = round == main_round ? given_ : Jobs{};
    for (Job& job : jobs) {
        job.round = round;
    }
    for (const std::string& name : run_.manifest.plan.suites) {
        for (Job& job : find_suite(name).plan({round, profile, Readings(run_, name, audit)})) {
            job.suite = name;
            job.round = round;
            jobs.push_back(std::move(job));
        }
    }
    return jobs;
}

void Measurement::build_ahead() {
    const Manifest& manifest = run_.manifest;
    // Which of the events named with -e a trial counts is settled only with its round.
    if (!cache_is_empty_ || !manifest.plan.events.empty()) {
        return;
    }
    std::vector<WorkerRequest> requests;
    for (const int round : {0, main_round}) {
        for (const Job& job : plan(round)) {
            if (job.slow_to_build) {
                requests.push_back(
                    {.job = job, .device = manifest.device, .seed = trial_seed(manifest.plan.seed, job, 0)});
            }
        }
    }
    supervisor_.build_ahead(std::move(requests));
}

int Measurement::enlist(const Jobs& jobs) {
    const auto first_index = static_cast<int>(run_.manifest.jobs.size());
    run_.manifest.jobs.insert(run_.manifest.jobs.end(), jobs.begin(), jobs.end());
    return first_index;
}

void Measurement::add_notice(std::string notice) {
    run_.manifest.notices.push_back(std::move(notice));
}

void Measurement::store(const std::function<void()>& write) {
    try {
        write();
    } catch (const Error& error) {
        if (run_.trials.empty()) {
            throw;
        }
        if (!std::exchange(write_failed_, true)) {
            add_notice("The run was cut short: " + error.in_full());
        }
        run_.manifest.complete = false;
    }
}

void Measurement::run_trial(int job) {
    if (write_failed_) {
        throw Interrupted{};
    }
    supervisor_.run(job,
                    trial_seed(run_.manifest.plan.seed, run_.manifest.jobs.at(job), trials_begun_[job]++));
}

void Measurement::write_manifest() {
    run_.manifest.duration_s = static_cast<double>(host_now_ns() - begin_ns_) / second;
    run_.manifest.trials = run_.trials.size();
    store([&] { writer_.write(run_.manifest); });
}

Run Measurement::finish(bool complete) {
    run_.manifest.card_after = run_.manifest.card_before ? read_card() : std::nullopt;
    dismiss_worker();
    run_.manifest.complete = complete && !write_failed_;
    write_manifest();
    return std::move(run_);
}

}  // namespace tickproof
