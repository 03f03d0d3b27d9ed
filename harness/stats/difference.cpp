#include "stats/difference.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/distributions.hpp"

namespace tickproof {
namespace {

constexpr std::size_t enough_processes = 5;

struct Scatter {
    double squares = 0;
    double degrees = 0;

    void add(Values values) {
        if (values.size() > 1) {
            const auto more = static_cast<double>(values.size() - 1);
            squares += more * std::pow(standard_deviation(values), 2);
            degrees += more;
        }
    }
    double variance() const { return degrees > 0 ? squares / degrees : 0; }
};

struct SideOfRuns {
    std::vector<double> means;
    Scatter processes;
    double share_in_a_run = 0;  // of the processes' variance that is left in a run's mean, on average

    explicit SideOfRuns(Replicates runs) {
        for (const Values run : runs) {
            means.push_back(mean(run));
            processes.add(run);
            share_in_a_run += 1.0 / static_cast<double>(run.size() * runs.size());
        }
    }
    double runs() const { return static_cast<double>(means.size()); }
    double share_in_the_mean() const { return share_in_a_run / runs(); }
};

// Runs made one after another share their drift, so their number counts only by its root.
double worth_of(double runs) {
    return std::sqrt(runs);
}

}  // namespace

double Difference::error() const {
    return std::sqrt(process_variance + run_variance);
}

double Difference::margin(double chance) const {
    return student_quantile(1 - chance, degrees) * error();
}

std::array<double, 2> Difference::interval(double level) const {
    const double half = margin((1 - level) / 2);
    return {estimate - half, estimate + half};
}

Difference Difference::with_more_runs(double times) const {
    return {estimate, process_variance / times, run_variance / worth_of(times), degrees * times};
}

Difference difference_of_runs(Replicates before, Replicates after, const AssumedNoise& assumed) {
    const SideOfRuns old(before);
    const SideOfRuns now(after);
    const Scatter processes{old.processes.squares + now.processes.squares,
                            old.processes.degrees + now.processes.degrees};
    const double unseen = std::pow(assumed.process, 2) * std::exp2(-processes.degrees);
    const double in_the_means = old.share_in_the_mean() + now.share_in_the_mean();
    // A small side that is the noisier one must not borrow the large side's calm.
    const double seen =
        std::max(processes.variance() * in_the_means, old.processes.variance() * old.share_in_the_mean() +
                                                          now.processes.variance() * now.share_in_the_mean());

    Scatter runs;
    runs.add(old.means);
    runs.add(now.means);
    const double weight = 1 / worth_of(old.runs()) + 1 / worth_of(now.runs());
    const double share = weight * std::pow(assumed.run_share, 2);
    const double by_constant = weight * std::pow(assumed.run, 2);
    const double by_share = share * (processes.variance() + unseen);
    const double shown =
        weight * (runs.variance() - processes.variance() * (old.share_in_a_run + now.share_in_a_run) / 2);
    const double learnt = std::max(0.0, shown - by_constant - by_share);
    Difference result{.estimate = mean(now.means) - mean(old.means),
                      .process_variance = seen + unseen * in_the_means,
                      .run_variance = by_constant + by_share + learnt};

    // Satterthwaite's rule. What the runs show counts for a few degrees more than it has, or a third run
    // would blind the test.
    constexpr double degrees_of_few_runs = 4;
    const double total = result.process_variance + result.run_variance;
    double inverse = 0;
    for (const auto& [variance, degrees] : {std::pair(seen + share * processes.variance(), processes.degrees),
                                            std::pair(by_share, assumed.share_degrees),
                                            std::pair(by_constant + unseen * in_the_means, assumed.degrees),
                                            std::pair(learnt, runs.degrees + degrees_of_few_runs)}) {
        inverse += variance > 0 ? std::pow(variance / total, 2) / degrees : 0;
    }
    result.degrees = inverse > 0 ? 1 / inverse : 1;
    return result;
}

Difference difference_of_pairs(Values before, Values after, const AssumedNoise& assumed, double chance) {
    const std::array<std::vector<double>, 2> sides{
        {{before.begin(), before.end()}, {after.begin(), after.end()}}};
    const Difference unpaired =
        difference_of_runs(Replicates(sides).first(1), Replicates(sides).last(1), assumed);
    if (before.size() != after.size() || before.size() < enough_processes) {
        return unpaired;
    }
    std::vector<double> gaps(before.size());
    std::ranges::transform(after, before, gaps.begin(), std::minus());
    const auto pairs = static_cast<double>(gaps.size());
    const Difference paired{.estimate = mean(gaps),
                            .process_variance = std::pow(standard_deviation(gaps), 2) / pairs,
                            .run_variance = unpaired.run_variance,
                            .degrees = pairs - 1};
    return paired.margin(chance) < unpaired.margin(chance) ? paired : unpaired;
}

}  // namespace tickproof
