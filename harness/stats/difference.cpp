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

Difference difference_of_runs(Replicates before, Replicates after, const RunAllowance& allowance) {
    const SideOfRuns old(before);
    const SideOfRuns now(after);
    Difference result{.estimate = mean(now.means) - mean(old.means)};
    Scatter processes{old.processes.squares + now.processes.squares,
                      old.processes.degrees + now.processes.degrees};
    if (processes.degrees == 0) {
        return result;
    }
    if (processes.degrees < 2 * (enough_processes - 1)) {
        processes.squares =
            std::max(processes.squares, processes.degrees * std::pow(allowance.least_of_few, 2));
    }
    // A small side that is the noisier one must not borrow the large side's calm.
    result.process_variance =
        std::max(processes.variance() * (old.share_in_the_mean() + now.share_in_the_mean()),
                 old.processes.variance() * old.share_in_the_mean() +
                     now.processes.variance() * now.share_in_the_mean());

    Scatter runs;
    runs.add(old.means);
    runs.add(now.means);
    const double allowed =
        std::pow(allowance.of_processes, 2) * processes.variance() + std::pow(allowance.constant, 2);
    const double shown =
        runs.variance() - processes.variance() * (old.share_in_a_run + now.share_in_a_run) / 2;
    const double weight = 1 / worth_of(old.runs()) + 1 / worth_of(now.runs());
    result.run_variance = weight * std::max(allowed, shown);

    // Satterthwaite's rule. The constant is assumed, not estimated, but is no certainty either. What the runs
    // show counts for a few degrees more than it has, or a third run would blind the test.
    constexpr double degrees_of_constant = 20;
    constexpr double degrees_of_allowance = 4;
    const double total = result.process_variance + result.run_variance;
    const double assumed = total > 0 ? weight * std::pow(allowance.constant, 2) / total : 0;
    const double learnt = shown > allowed ? weight * (shown - allowed) / total : 0;
    result.degrees = 1 / (std::pow(1 - assumed - learnt, 2) / processes.degrees +
                          std::pow(assumed, 2) / degrees_of_constant +
                          std::pow(learnt, 2) / (runs.degrees + degrees_of_allowance));
    return result;
}

Difference difference_of_pairs(Values before, Values after, double least_of_few, double chance) {
    const std::array<std::vector<double>, 2> sides{
        {{before.begin(), before.end()}, {after.begin(), after.end()}}};
    const Difference unpaired = difference_of_runs(Replicates(sides).first(1), Replicates(sides).last(1),
                                                   {.least_of_few = least_of_few});
    if (before.size() != after.size() || before.size() < enough_processes) {
        return unpaired;
    }
    std::vector<double> gaps(before.size());
    std::ranges::transform(after, before, gaps.begin(), std::minus());
    const auto pairs = static_cast<double>(gaps.size());
    const Difference paired{.estimate = mean(gaps),
                            .process_variance = std::pow(standard_deviation(gaps), 2) / pairs,
                            .degrees = pairs - 1};
    return paired.margin(chance) < unpaired.margin(chance) ? paired : unpaired;
}

}  // namespace tickproof
