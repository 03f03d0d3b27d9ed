#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "model/judged_run.hpp"
#include "stats/random.hpp"
#include "stats/summary.hpp"

namespace tickproof {

// Draws runs whose metrics are as noisy and as correlated as those of some real, unchanged runs.
// A drawn process takes all its deviations from one real process, which keeps their tails and their
// correlation. A drawn run adds a normal blend of the real runs' deviations, sized to what their processes
// leave unexplained; that part holds the correlation of successive processes too.
class RunNoise {
public:
    explicit RunNoise(const Side& runs) : blank_(runs.front()), runs_(runs.size()) {
        blank_.judgement.findings.clear();
        blank_.manifest.jobs.clear();
        for (Metric& metric : blank_.judgement.metrics) {
            std::vector<std::vector<double>> values;
            for (const JudgedRun& run : runs) {
                const Metrics& all = run.judgement.metrics;
                const auto twin =
                    std::ranges::find(all, metric.rule.id, [](const Metric& one) { return one.rule.id; });
                values.push_back(twin == all.end() ? std::vector<double>() : twin->values);
            }
            if (std::ranges::any_of(values, [](Values run) { return run.size() < 2; })) {
                metric.values.clear();
            }
            fits_.push_back(metric.values.empty() ? Fit{} : fit(std::move(values)));
        }
    }

    JudgedRun draw(Random& random) const {
        constexpr std::size_t most_processes = 32;
        std::vector<double> blend(runs_);
        std::ranges::generate(blend, [&] { return std::normal_distribution()(random); });
        std::array<std::pair<std::size_t, double>, most_processes> donors;  // a run, and how far into it
        std::ranges::generate(
            donors, [&] { return std::pair(random() % runs_, std::uniform_real_distribution()(random)); });
        JudgedRun run = blank_;
        for (std::size_t index = 0; index < fits_.size(); ++index) {
            const Fit& noise = fits_[index];
            const double level = std::inner_product(noise.run_effects.begin(), noise.run_effects.end(),
                                                    blend.begin(), noise.centre);
            std::vector<double>& values = run.judgement.metrics[index].values;
            for (std::size_t process = 0; process < values.size(); ++process) {
                const auto [donor, depth] = donors.at(process);
                const std::vector<double>& residuals = noise.residuals[donor];
                const double value =
                    level +
                    residuals.at(static_cast<std::size_t>(depth * static_cast<double>(residuals.size())));
                values[process] = noise.logarithmic ? std::exp(value) : value;
            }
        }
        return run;
    }

private:
    struct Fit {
        bool logarithmic = false;
        double centre = 0;
        std::vector<double> run_effects;
        std::vector<std::vector<double>> residuals;
    };

    static Fit fit(std::vector<std::vector<double>> runs) {
        Fit noise{.logarithmic = std::ranges::all_of(runs, [](Values run) { return minimum(run) > 0; })};
        const auto count = static_cast<double>(runs.size());
        double explained = 0;
        for (std::vector<double>& run : runs) {
            std::ranges::transform(run, run.begin(),
                                   [&](double value) { return noise.logarithmic ? std::log(value) : value; });
            const auto processes = static_cast<double>(run.size());
            const double level = noise.run_effects.emplace_back(mean(run));
            explained += std::pow(standard_deviation(run), 2) / processes / count;
            std::ranges::transform(run, run.begin(), [&](double value) {
                return (value - level) * std::sqrt(processes / (processes - 1));
            });
        }
        noise.centre = mean(noise.run_effects);
        const double total = std::pow(standard_deviation(noise.run_effects), 2);
        const double scale = total > explained ? std::sqrt((1 - explained / total) / (count - 1)) : 0;
        std::ranges::transform(noise.run_effects, noise.run_effects.begin(),
                               [&](double level) { return (level - noise.centre) * scale; });
        noise.residuals = std::move(runs);
        return noise;
    }

    JudgedRun blank_;
    std::size_t runs_;
    std::vector<Fit> fits_;
};

}  // namespace tickproof
