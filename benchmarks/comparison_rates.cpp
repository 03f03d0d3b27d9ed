// The error rates of `compare`, from real runs: comparison_rates UNCHANGED... [--tolerance PERCENT]
// [--simulations N] [--nightly RUN] [--planted CHANGED...]. Without --planted it compares the unchanged runs
// with each other, and then simulated runs with their noise. With --nightly, second nights are also simulated
// with as many processes as that run has. With --planted, it compares each changed run with each unchanged
// one, and with all.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "compare/comparison.hpp"
#include "compare/movement.hpp"
#include "compare/sides.hpp"
#include "run_noise.hpp"
#include "target.hpp"

namespace tickproof {
namespace {

constexpr double most_false_alarms_percent = 0.2;
constexpr double most_false_second_nights_percent = 1;
constexpr double least_decided_percent = 90;
constexpr double least_cpu_passes_percent = 80;

class Tally {
public:
    explicit Tally(std::string title) : title_(std::move(title)) {}

    void add(const Judgement& comparison) {
        ++results_.at(static_cast<std::size_t>(comparison.result));
        for (const Change& change : comparison.changes) {
            if (change.fails()) {
                ++reasons_[fmt::format("worse: {} ({})", change.id, name_of(change.place))];
            } else if (change.blocks_a_pass() && comparison.result != Result::fail) {
                ++reasons_["undecided: " + change.id];
            }
        }
    }

    void print() const {
        fmt::print("{}: {} pass, {} fail, {} inconclusive\n", title_, results_[0], results_[1], results_[2]);
        constexpr std::size_t most_reasons = 12;
        std::vector<std::pair<std::string, int>> commonest(reasons_.begin(), reasons_.end());
        // Failures first, whose words sort last.
        std::ranges::stable_sort(commonest, std::greater(), [](const auto& entry) {
            return std::pair(entry.first.front(), entry.second);
        });
        commonest.resize(std::min(commonest.size(), most_reasons));
        for (const auto& [reason, count] : commonest) {
            fmt::print("  {:6} {}\n", count, reason);
        }
    }

    double percent(Result result) const {
        return 100.0 * results_.at(static_cast<std::size_t>(result)) /
               std::reduce(results_.begin(), results_.end());
    }

private:
    std::string title_;
    std::array<int, 3> results_{};
    std::map<std::string, int> reasons_;
};

void compare_among(const Side& runs, const Policy& policy, Targets& targets) {
    const std::size_t several = std::min<std::size_t>(3, runs.size() - 1);
    Tally pairs("One against one, both ways round");
    Tally threes(fmt::format("The {} runs before, against one", several));
    for (std::size_t one = 0; one < runs.size(); ++one) {
        Side others;
        for (std::size_t back = 1; back < runs.size(); ++back) {
            others.push_back(runs[(one + runs.size() - back) % runs.size()]);
            pairs.add(compare({others.back()}, {runs[one]}, policy));
        }
        others.resize(several);
        threes.add(compare(others, {runs[one]}, policy));
    }
    const bool on_a_gpu = runs.front().manifest.device.kind == DeviceKind::gpu;
    pairs.print();
    targets.at_most("  false alarms", pairs.percent(Result::fail), 0, "%");
    if (on_a_gpu) {
        targets.at_least("  passes", pairs.percent(Result::pass), least_decided_percent, "%");
    }
    threes.print();
    targets.at_most("  false alarms", threes.percent(Result::fail), 0, "%");
    targets.at_least("  passes", threes.percent(Result::pass),
                     on_a_gpu ? least_decided_percent : least_cpu_passes_percent, "%");
}

// Makes one metric, of those that gate or of the cases' times, worse by this many of its tolerances.
void worsen(JudgedRun& run, bool gating, double tolerances, const Policy& policy, Random& random) {
    std::vector<Metric*> choices;
    for (Metric& metric : gating ? run.judgement.metrics : run.judgement.case_metrics) {
        if (metric.rule.gating == gating && !metric.values.empty()) {
            choices.push_back(&metric);
        }
    }
    Metric& metric = *choices.at(random() % choices.size());
    const MetricPair pair{.rule = metric.rule, .unit = metric.unit, .device = run.manifest.device.kind};
    const Tolerance tolerance = tolerance_of(pair, policy);
    const double ratio =
        std::pow(1 + std::max(tolerance.share, tolerance.amount / mean(metric.values)), tolerances);
    for (double& value : metric.values) {
        value *= metric.rule.higher_is_better ? 1 / ratio : ratio;
    }
}

template <typename Alter>
Tally simulate(const std::string& title, const RunNoise& noise, const Policy& policy, Random& random,
               int count, std::size_t baselines, double night_deviations, const Alter& alter) {
    Tally tally(title);
    for (int made = 0; made < count; ++made) {
        Side baseline(baselines);
        std::ranges::generate(baseline, [&] { return noise.draw(random, night_deviations); });
        JudgedRun candidate = noise.draw(random, night_deviations);
        alter(candidate);
        tally.add(compare(baseline, {candidate}, policy));
    }
    tally.print();
    return tally;
}

void compare_second_nights(const RunNoise& noise, const std::string& profile, const Policy& policy,
                           int comparisons, Targets& targets) {
    Random random(2);
    for (const double deviations : {1, 3}) {
        const Tally tally = simulate(
            fmt::format("A second {} night, where nights differ by {} process deviations, before any rerun",
                        profile, deviations),
            noise, policy, random, comparisons, 1, deviations,
            [](JudgedRun& run) { run.manifest.started = "2100-01-01T02:00:00Z"; });
        targets.at_most("  false alarms", tally.percent(Result::fail), most_false_second_nights_percent, "%");
    }
}

void compare_simulated(const Side& runs, const Side& nightly, const Policy& policy, int comparisons,
                       Targets& targets) {
    RunNoise noise(runs);
    Random random(1);
    for (const std::size_t baselines : {1, 3}) {
        const Tally tally = simulate(fmt::format("Simulated, {} against one", baselines), noise, policy,
                                     random, comparisons, baselines, 0, [](JudgedRun& /*run*/) {});
        targets.at_most("  false alarms", tally.percent(Result::fail), most_false_alarms_percent, "%");
    }
    for (const bool gating : {true, false}) {
        for (const double tolerances : {1, 2}) {
            simulate(fmt::format("{} worse by {} tolerances, three against one",
                                 gating ? "A gating metric" : "One time of a case", tolerances),
                     noise, policy, random, comparisons / 5, 3, 0,
                     [&](JudgedRun& run) { worsen(run, gating, tolerances, policy, random); });
        }
    }
    compare_second_nights(noise, runs.front().manifest.plan.profile, policy, comparisons / 2, targets);
    for (const JudgedRun& night : nightly) {
        noise.take_processes_of(night);
        compare_second_nights(noise, night.manifest.plan.profile, policy, comparisons / 2, targets);
    }
}

void compare_planted(const Side& unchanged, const Side& changed, const Policy& policy, Targets& targets) {
    Tally pairs("Each unchanged run against each changed one");
    Tally all("All unchanged runs against each changed one");
    for (const JudgedRun& candidate : changed) {
        for (const JudgedRun& baseline : unchanged) {
            pairs.add(compare({baseline}, {candidate}, policy, {.suites = candidate.manifest.plan.suites}));
        }
        all.add(compare(unchanged, {candidate}, policy, {.suites = candidate.manifest.plan.suites}));
    }
    pairs.print();
    all.print();
    targets.at_least("  caught", pairs.percent(Result::fail), least_decided_percent, "%");
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) try {
    using namespace tickproof;
    const std::vector<std::string> words(argv + 1, argv + argc);
    Policy policy;
    int simulations = 5000;
    Side unchanged;
    Side changed;
    Side nightly;
    std::vector<std::string> left_out;
    Side* side = &unchanged;
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (words[at] == "--planted") {
            side = &changed;
        } else if (words[at] == "--nightly") {
            nightly = load_judged_runs(words.at(++at), left_out);
        } else if (words[at] == "--simulations") {
            simulations = std::stoi(words.at(++at));
        } else if (words[at] == "--tolerance") {
            policy.tolerance = std::stod(words.at(++at)) / 100;
        } else {
            std::ranges::move(load_judged_runs(words[at], left_out), std::back_inserter(*side));
        }
    }
    if (unchanged.size() < (changed.empty() ? 3 : 1)) {
        throw std::runtime_error("name at least three unchanged runs");
    }
    Targets targets;
    if (changed.empty()) {
        compare_among(unchanged, policy, targets);
        compare_simulated(unchanged, nightly, policy, simulations, targets);
    } else {
        compare_planted(unchanged, changed, policy, targets);
    }
    return targets.exit_code();
} catch (const std::exception& failure) {
    fmt::print(stderr, "{}\n", failure.what());
    return 2;
}
