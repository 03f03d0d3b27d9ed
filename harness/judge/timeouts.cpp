#include "judge/timeouts.hpp"

#include "model/units.hpp"

namespace tickproof {
namespace {

// One stop may be the machine's, such as a network disk that did not answer.
constexpr std::size_t workers_that_prove_a_hang = 2;

// Slowness explains a timeout if the retry, under the same load, was silent for this share of as long.
constexpr double explaining_share = 0.25;

// A trial that does not store its silence was silent for no longer than it took.
double longest_silence_s(const Trial& retry) {
    return retry.silence_s.value_or(static_cast<double>(retry.end_ns - retry.begin_ns) / second);
}

}  // namespace

Timeouts judge_timeouts(const Manifest& manifest, std::span<const Trial> trials) {
    Timeouts timeouts;
    for (std::size_t at = 0; at + 1 < trials.size(); ++at) {
        const Trial& trial = trials[at];
        const Trial& retry = trials[at + 1];
        const bool answered = retry.status == Status::ok || retry.status == Status::unsupported;
        if (trial.status != Status::timeout || retry.job != trial.job || !answered) {
            continue;
        }
        const double waited_s = trial.silence_s.value_or(manifest.plan.deadline_s);
        if (longest_silence_s(retry) < explaining_share * waited_s) {
            timeouts.unexplained.insert(&trial);
            // Another program's kernel can hold a GPU for any time.
            const bool shared_gpu = retry.load && retry.load->gpu_shared();
            if (waited_s >= least_hang_s && !shared_gpu && trial.limit.empty()) {
                timeouts.hangs.insert(&trial);
            }
        }
    }
    if (timeouts.hangs.size() < workers_that_prove_a_hang) {
        timeouts.hangs.clear();
    }
    return timeouts;
}

}  // namespace tickproof
