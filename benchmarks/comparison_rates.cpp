// The error rates of `compare`, from real runs: comparison_rates UNCHANGED... [--tolerance PERCENT]
// [--planted CHANGED...]. Without --planted it compares the unchanged runs with each other, and then
// simulated runs with their noise. With it, it compares each changed run with each unchanged one, and with
// all.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "lab/sides.hpp"
#include "run_noise.hpp"
#include "target.hpp"
#include "verdict/comparison.hpp"

namespace tickproof {
namespace {

constexpr double most_false_alarms_percent = 0.2;
constexpr double least_decided_percent = 90;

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
        for (const auto& [reason, count] : reasons_) {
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

// A CPU device is too noisy to show that its speed is the same.
void expect_passes(const Tally& tally, const Side& runs, Targets& targets) {
    if (runs.front().manifest.device.kind == DeviceKind::gpu) {
        targets.at_least("  passes", tally.percent(Result::pass), least_decided_percent, "%");
    }
}

void compare_among(const Side& runs, const Policy& policy, Targets& targets) {
    Tally pairs("One against one, both ways round");
    Tally rest("All the others against one");
    for (std::size_t one = 0; one < runs.size(); ++one) {
        Side others = runs;
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(one));
        for (const JudgedRun& other : others) {
            pairs.add(compare({other}, {runs[one]}, policy));
        }
        rest.add(compare(others, {runs[one]}, policy));
    }
    pairs.print();
    targets.at_most("  false alarms", pairs.percent(Result::fail), 0, "%");
    rest.print();
    expect_passes(rest, runs, targets);
}

void compare_simulated(const Side& runs, const Policy& policy, Targets& targets) {
    constexpr int comparisons = 10'000;
    const RunNoise noise(runs);
    Random random(1);
    for (const std::size_t baselines : {1, 3}) {
        Tally tally(fmt::format("Simulated, {} against one", baselines));
        for (int count = 0; count < comparisons; ++count) {
            Side baseline(baselines);
            std::ranges::generate(baseline, [&] { return noise.draw(random); });
            tally.add(compare(baseline, {noise.draw(random)}, policy));
        }
        tally.print();
        targets.at_most("  false alarms", tally.percent(Result::fail), most_false_alarms_percent, "%");
        expect_passes(tally, runs, targets);
    }
}

void compare_planted(const Side& unchanged, const Side& changed, const Policy& policy, Targets& targets) {
    Tally pairs("Each unchanged run against each changed one");
    Tally all("All unchanged runs against each changed one");
    for (const JudgedRun& candidate : changed) {
        for (const JudgedRun& baseline : unchanged) {
            pairs.add(compare({baseline}, {candidate}, policy));
        }
        all.add(compare(unchanged, {candidate}, policy));
    }
    pairs.print();
    all.print();
    targets.at_least("  caught", all.percent(Result::fail), least_decided_percent, "%");
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) try {
    using namespace tickproof;
    const std::vector<std::string> words(argv + 1, argv + argc);
    Policy policy;
    Side unchanged;
    Side changed;
    std::vector<std::string> left_out;
    Side* side = &unchanged;
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (words[at] == "--planted") {
            side = &changed;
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
        compare_simulated(unchanged, policy, targets);
    } else {
        compare_planted(unchanged, changed, policy, targets);
    }
    return targets.exit_code();
} catch (const std::exception& failure) {
    fmt::print(stderr, "{}\n", failure.what());
    return 2;
}
