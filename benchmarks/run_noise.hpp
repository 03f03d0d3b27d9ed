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
// correlation. No real process is drawn twice for a run, which would pair each of its outliers with a twin.
// A drawn run adds a normal blend of the real runs' deviations, sized to what their processes
// leave unexplained; that part holds the correlation of successive processes too.
class RunNoise {
public:
    explicit RunNoise(const Side& runs) : blank_(runs.front()), runs_(runs.size()) {
        blank_.judgement.findings.clear();
        blank_.manifest.jobs.clear();
        blank_.judgement.cases.clear();
        for (const auto list : lists) {
            for (Metric& metric : blank_.judgement.*list) {
                std::vector<std::vector<double>> values;
                for (const JudgedRun& run : runs) {
                    const Metric* twin = twin_in(run.judgement.*list, metric);
                    const bool alike =
                        twin != nullptr && std::abs(twin->size - metric.size) <= 0.05 * std::abs(metric.size);
                    values.push_back(alike ? twin->values : std::vector<double>());
                }
                if (std::ranges::any_of(values, [](Values run) { return run.size() < 2; })) {
                    metric.values.clear();
                }
                fits_.push_back(metric.values.empty() ? Fit{}
                                                      : fit(std::move(values), metric.rule.least_change));
            }
        }
    }

    // Gives each metric as many processes as that run has for it, as far as there are real ones to draw.
    void take_processes_of(const JudgedRun& longer) {
        auto noise = fits_.begin();
        for (const auto list : lists) {
            for (Metric& metric : blank_.judgement.*list) {
                std::size_t real = 0;
                for (const std::vector<double>& run : noise++->residuals) {
                    real += run.size();
                }
                if (const Metric* twin = twin_in(longer.judgement.*list, metric);
                    twin != nullptr && !twin->values.empty()) {
                    metric.values.resize(std::min(twin->values.size(), real));
                }
            }
        }
    }

    // `night_deviations` moves the whole run as well, by that many of its processes' standard deviations.
    JudgedRun draw(Random& random, double night_deviations = 0) const {
        constexpr std::size_t most_processes = 96;
        std::vector<double> blend(runs_);
        std::ranges::generate(blend, [&] { return std::normal_distribution()(random); });
        std::vector<std::pair<std::size_t, std::size_t>> donors;  // a run, and a process of it
        donors.reserve(runs_ * most_processes);
        for (std::size_t index = 0; index < runs_ * most_processes; ++index) {
            donors.emplace_back(index % runs_, index / runs_);
        }
        std::ranges::shuffle(donors, random);
        JudgedRun run = blank_;
        const double night = night_deviations * std::normal_distribution()(random);
        const std::size_t declared = run.judgement.metrics.size();
        for (std::size_t index = 0; index < fits_.size(); ++index) {
            const Fit& noise = fits_[index];
            const double level = std::inner_product(noise.run_effects.begin(), noise.run_effects.end(),
                                                    blend.begin(), noise.centre + night * noise.deviation);
            std::vector<double>& values = (index < declared ? run.judgement.metrics[index]
                                                            : run.judgement.case_metrics[index - declared])
                                              .values;
            auto value = values.begin();
            for (auto donor = donors.begin(); value != values.end(); ++donor) {
                if (const std::vector<double>& residuals = noise.residuals[donor->first];
                    donor->second < residuals.size()) {
                    const double drawn = level + residuals[donor->second];
                    *value++ = noise.logarithmic ? std::exp(drawn) - noise.offset : drawn;
                }
            }
        }
        return run;
    }

private:
    static constexpr std::array lists{&Judgement::metrics, &Judgement::case_metrics};

    struct Fit {
        bool logarithmic = false;
        double offset = 0;  // added before the logarithm, so that a tiny time is not multiplied without bound
        double centre = 0;
        double deviation = 0;  // between processes
        std::vector<double> run_effects;
        std::vector<std::vector<double>> residuals;
    };

    static const Metric* twin_in(const Metrics& all, const Metric& metric) {
        const auto twin =
            std::ranges::find(all, metric.rule.id, [](const Metric& one) { return one.rule.id; });
        return twin == all.end() ? nullptr : &*twin;
    }

    // From the gaps between the processes of a run, whose median no outlier moves.
    static double process_deviation(const std::vector<std::vector<double>>& runs) {
        constexpr double median_normal_gap = 0.954;
        std::vector<double> gaps;
        for (const std::vector<double>& run : runs) {
            for (auto one = run.begin(); one != run.end(); ++one) {
                std::transform(run.begin(), one, std::back_inserter(gaps),
                               [&](double other) { return std::abs(*one - other); });
            }
        }
        return median(gaps) / median_normal_gap;
    }

    // Medians keep one slow process from passing for a slow run, or for a wide deviation.
    static Fit fit(std::vector<std::vector<double>> runs, double offset) {
        Fit noise{.logarithmic = std::ranges::all_of(runs, [](Values run) { return minimum(run) > 0; }),
                  .offset = offset};
        std::vector<double> all;
        for (std::vector<double>& run : runs) {
            std::ranges::transform(run, run.begin(), [&](double value) {
                return noise.logarithmic ? std::log(value + offset) : value;
            });
            noise.run_effects.push_back(median(run));
            std::ranges::copy(run, std::back_inserter(all));
        }
        noise.centre = mean(noise.run_effects);
        noise.deviation = process_deviation(runs);
        const auto count = static_cast<double>(runs.size());
        const double explained =
            std::pow(standard_deviation(all), 2) / static_cast<double>(runs.front().size());
        const double total = std::pow(standard_deviation(noise.run_effects), 2);
        const double of_runs = total > explained ? std::sqrt(1 - explained / total) : 0;
        for (std::size_t index = 0; index < runs.size(); ++index) {
            const double effect = (noise.run_effects[index] - noise.centre) * of_runs;
            noise.run_effects[index] = effect / std::sqrt(count - 1);
            for (double& value : runs[index]) {
                value -= noise.centre + effect;
            }
        }
        noise.residuals = std::move(runs);
        return noise;
    }

    JudgedRun blank_;
    std::size_t runs_;
    std::vector<Fit> fits_;
};

}  // namespace tickproof
