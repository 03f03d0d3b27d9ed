#include <algorithm>
#include <limits>

#include "model/error.hpp"
#include "stats/partner_search.hpp"
#include "stats/random.hpp"
#include "system/affinity.hpp"
#include "system/busy_threads.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// An interrupt lengthens one of these, but a busy sibling lengthens them all.
std::int64_t quickest_multiplying_ns() {
    constexpr int tries = 8;
    constexpr int steps = 4;
    std::int64_t quickest_ns = std::numeric_limits<std::int64_t>::max();
    for (int attempt = 0; attempt < tries; ++attempt) {
        const std::int64_t begin_ns = host_now_ns();
        for (int step = 0; step < steps; ++step) {
            multiply_step();
        }
        quickest_ns = std::min(quickest_ns, host_now_ns() - begin_ns);
    }
    return quickest_ns;
}

// Times multiplications on one CPU, alone and beside busy ones. The series `victim`, `aggressor` (-1 for
// several), `alone_ns` and `beside_ns` have one entry a try.
class Contention {
public:
    Contention(TrialContext& context, const std::vector<int>& cpus)
        : context_(context), aggressors_(computing_on(cpus), nullptr) {}

    double slowdown(int victim, std::span<const int> aggressors) {
        const CpuPin pin(victim);
        const std::int64_t before_ns = quickest_multiplying_ns();
        aggressors_.work_on(aggressors);
        const std::int64_t beside_ns = quickest_multiplying_ns();
        aggressors_.work_on({});
        // The slower of the two, so that a disturbance which outlasts the aggressors is not put down to them.
        const std::int64_t alone_ns = std::max(before_ns, quickest_multiplying_ns());
        if (!pin.held() || !aggressors_.held()) {
            throw Unsupported("threads could not be held on their CPUs");
        }
        context_.record("victim", victim);
        context_.record("aggressor", aggressors.size() == 1 ? aggressors.front() : -1);
        context_.record("alone_ns", alone_ns);
        context_.record("beside_ns", beside_ns);
        context_.progress();
        return static_cast<double>(beside_ns) / static_cast<double>(alone_ns);
    }

private:
    static std::vector<Neighbour> computing_on(const std::vector<int>& cpus) {
        std::vector<Neighbour> threads(cpus.size());
        std::ranges::transform(cpus, threads.begin(), [](int cpu) { return Neighbour{cpu, Work::compute}; });
        return threads;
    }

    TrialContext& context_;
    BusyThreads aggressors_;
};

void run_contention(TrialContext& context) {
    const auto parameters = context.parameters<workload::Contention>();
    Contention contention(context, parameters.cpus);
    if (parameters.pairs.empty()) {
        search_partners(parameters.cpus, static_cast<double>(parameters.threshold_percent) / 100,
                        [&](int victim, std::span<const int> aggressors) {
                            return contention.slowdown(victim, aggressors);
                        });
        return;
    }
    const std::vector<int>& pairs = parameters.pairs;
    std::vector<std::pair<int, int>> tries;
    for (std::size_t at = 0; at < pairs.size() * parameters.repeats.value_or(1); ++at) {
        tries.emplace_back(pairs[at % pairs.size()], pairs[(at ^ 1U) % pairs.size()]);
    }
    Random random(context.seed());
    shuffle(tries, random);
    for (const auto& [victim, aggressor] : tries) {
        contention.slowdown(victim, {&aggressor, 1});
    }
}

const Registration<Workload> contention_workload{
    {.name = workload::Contention::name,
     .description = "How much a busy CPU slows multiplications on another.",
     .run = run_contention,
     .host_only = true}};

}  // namespace
}  // namespace tickproof
