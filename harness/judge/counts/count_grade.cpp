#include "judge/counts/count_grade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "judge/counts/count_totals.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// The accuracy that "good" means throughout tickproof.
constexpr double good_count_error = 0.01;
// A tenth of that leaves room for the cost of opening and closing a window.
constexpr double exact_count_error = 0.001;

using KnownWindows = std::vector<KnownWindow>;

// How many times too high or too low the count is; 1 inside its bounds.
double breach_of(const KnownWindow& window) {
    // An estimate from part of the time can fall anywhere. Only what was really counted is bounded.
    const double seen = *window.counted * window.running_share;
    if (seen > window.most) {
        return (seen + 1) / (window.most + 1);
    }
    if (!is_multiplexed(window.running_share) && *window.counted < window.least) {
        return (window.least + 1) / (std::max(*window.counted, 0.0) + 1);
    }
    return 1;
}

std::vector<CountedSize> by_size(const KnownWindows& windows) {
    std::map<double, std::pair<std::vector<double>, std::vector<double>>> groups;
    for (const KnownWindow& window : windows) {
        auto& [expected, errors] = groups[window.size.value_or(window.expected)];
        expected.push_back(window.expected);
        errors.push_back(*window.counted - window.expected);
    }
    std::vector<CountedSize> sizes;
    for (const auto& [size, group] : groups) {
        const auto& [expected, errors] = group;
        sizes.push_back({median(expected), median(errors), quantile(errors, 0.1), quantile(errors, 0.9)});
    }
    return sizes;
}

// The line runs through the smallest and the largest size, because a cache may bend the curve between them.
void fit_counts(const KnownWindows& windows, GradedCount& graded) {
    std::map<int, KnownWindows> by_process;
    for (const KnownWindow& window : windows) {
        by_process[window.process].push_back(window);
    }
    std::vector<double> slopes;
    std::vector<double> overheads;
    for (const auto& [process, own] : by_process) {
        const std::vector<CountedSize> sizes = by_size(own);
        const CountedSize& small = sizes.front();
        const CountedSize& large = sizes.back();
        if (large.expected > small.expected) {
            const double excess = (large.error - small.error) / (large.expected - small.expected);
            slopes.push_back(1 + excess);
            overheads.push_back(small.error - excess * small.expected);
        } else if (large.expected > 0) {
            slopes.push_back(1 + large.error / large.expected);
        }
    }
    graded.slope = estimate(slopes);
    if (!overheads.empty()) {
        graded.overhead = estimate(overheads);
    }
}

std::optional<double> least_good_work(const std::vector<CountedSize>& sizes) {
    std::optional<double> least;
    for (auto size = sizes.rbegin(); size != sizes.rend() && size->expected > 0; ++size) {
        if (std::max(-size->low_error, size->high_error) > good_count_error * size->expected) {
            break;
        }
        least = size->expected;
    }
    return least;
}

double scatter_of(const CountedSize& size) {
    return std::max(size.high_error - size.error, size.error - size.low_error) / size.expected;
}

CountGrade choose_grade(const GradedCount& graded) {
    const CountedSize& largest = graded.sizes.back();
    if (graded.outside > 0) {
        return CountGrade::wrong;
    }
    if (is_multiplexed(graded.running_share)) {
        return CountGrade::multiplexed;
    }
    if (scatter_of(largest) > good_count_error) {
        return CountGrade::noisy;
    }
    const bool exact = graded.least_work && std::abs(largest.error) <= exact_count_error * largest.expected;
    return exact ? CountGrade::exact : CountGrade::biased;
}

std::string good_range(const CounterWords& words, const GradedCount& graded) {
    return graded.least_work ? fmt::format("within 1% from {}", show_quantity(*graded.least_work, words.unit))
                             : "within 1% at no size tried";
}

void describe_grade(Finding& finding, const CounterWords& words, const GradedCount& graded) {
    const CountedSize& largest = graded.sizes.back();
    const std::string work = show_quantity(largest.expected, words.unit);
    finding.verdict = Grade::limited;
    switch (graded.grade) {
        case CountGrade::wrong:
            finding.verdict = Grade::untrusted;
            finding.fault = Fault::miscount;
            finding.summary =
                fmt::format("{} is wrong in {} of {}: at worst it counted {} where the answer is {}.",
                            words.name, graded.outside, show_count(graded.windows, "window"),
                            show_quantity(*graded.worst->counted, words.unit),
                            show_quantity(graded.worst->expected, words.unit));
            finding.remedy =
                "Do not use this counter here. Check the kernel, the hypervisor and the chip's errata.";
            break;
        case CountGrade::multiplexed:
            finding.summary =
                fmt::format("{} ran for as little as {} of a window, so its counts are estimates, {}.",
                            words.name, show_percent(graded.running_share), good_range(words, graded));
            finding.remedy = "Count fewer events at once, or stop what else holds the PMU.";
            break;
        case CountGrade::noisy:
            finding.summary = fmt::format("{} is noisy: counts of the same {} scatter by {}.", words.name,
                                          work, show_percent(scatter_of(largest)));
            finding.remedy = "Count more work on a quiet machine, and take the median of several runs.";
            break;
        case CountGrade::biased:
            finding.summary =
                fmt::format("{} reads {} too {} on {}, and is {}.", words.name,
                            show_percent(std::abs(largest.error) / largest.expected),
                            largest.error < 0 ? "low" : "high", work, good_range(words, graded));
            finding.remedy = "Compare its counts with each other, or correct them by the slope and overhead.";
            break;
        default:
            finding.verdict = Grade::trusted;
            finding.summary = fmt::format("{} is exact to 0.1% on {}, and {}.", words.name, work,
                                          good_range(words, graded));
    }
}

// A counter that is near the line gets one grade in one run and another in the next, so only an error well
// beyond it counts.
Defect defect_of(const GradedCount& graded) {
    const CountedSize& largest = graded.sizes.back();
    const double scatter = scatter_of(largest);
    if (graded.grade == CountGrade::multiplexed || scatter > 4 * good_count_error ||
        std::abs(largest.error) > 2 * good_count_error * largest.expected) {
        return Defect::clear;
    }
    return scatter > 2 * good_count_error ? Defect::possible : Defect::none;
}

}  // namespace

GradedCount grade_count(std::span<const KnownWindow> windows) {
    GradedCount graded;
    KnownWindows measured;
    for (const KnownWindow& window : windows) {
        graded.running_share = std::min(graded.running_share, window.running_share);
        if (!window.counted) {
            continue;
        }
        measured.push_back(window);
        if (breach_of(window) > 1) {
            ++graded.outside;
            if (!graded.worst || breach_of(window) > breach_of(*graded.worst)) {
                graded.worst = window;
            }
        }
    }
    graded.windows = std::ssize(measured);
    graded.sizes = by_size(measured);
    if (measured.empty() || graded.sizes.back().expected <= 0) {
        return graded;
    }
    fit_counts(measured, graded);
    graded.least_work = least_good_work(graded.sizes);
    graded.grade = choose_grade(graded);
    return graded;
}

Finding grade_finding(std::string id, const CounterWords& words, const GradedCount& graded) {
    Finding finding{.id = std::move(id)};
    if (graded.grade == CountGrade::not_measured) {
        finding = not_measured(finding.id, words.reason.empty() ? "No known work was counted." : words.reason,
                               words.remedy);
    } else {
        finding.value = graded.slope.value;
        finding.interval = graded.slope.interval;
        finding.per_process = graded.slope.per_process;
        finding.unit = "×";
        finding.details = {{"running_share", graded.running_share},
                           {"windows", static_cast<double>(graded.windows)}};
        describe_grade(finding, words, graded);
        finding.defect = defect_of(graded);
    }
    finding.details["grade"] = std::string(name_of(graded.grade));
    if (graded.overhead) {
        finding.details["overhead"] = graded.overhead->value;
    }
    if (graded.least_work && graded.grade != CountGrade::wrong) {
        finding.details["least_work"] = *graded.least_work;
    }
    return finding;
}

}  // namespace tickproof
