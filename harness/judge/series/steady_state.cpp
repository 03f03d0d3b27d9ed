// The series is cut into windows, short at the start where a warm-up is quick. Each is marked slower than,
// faster than or level with the last quarter, and the class is read from the pattern of marks.
#include "judge/series/steady_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "model/units.hpp"
#include "stats/serial.hpp"

namespace tickproof {
namespace {

constexpr std::size_t full_windows = 12;
constexpr std::size_t shortest_full_window = 3;
constexpr double least_shift = 0.02;      // a smaller change of level is not worth discarding runs for
constexpr double least_lost_runs = 0.25;  // nor is a start that costs less than this part of one run
constexpr double shift_z = 4;             // standard errors; about twenty windows are tested
constexpr double window_trim = 0.25;    // ignores outliers, yet does not jump between modes as a median does
constexpr double agreeing_share = 0.8;  // of the processes: a neighbour's burst hits only some

struct SeriesWindow {
    std::size_t first = 0;
    std::size_t size = 0;
    bool full = false;
    int mark = 0;  // 1 is slower than the end, -1 is faster

    Values of(Values series) const { return series.subspan(first, size); }
};

double level_of(Values values) {
    return values.size() < 4 ? median(values) : trimmed_mean(values, window_trim);
}

double late_level(Values series) {
    return level_of(series.last(series.size() / 4));
}

std::vector<SeriesWindow> windows_over(std::size_t length) {
    const std::size_t full = std::max(shortest_full_window, length / full_windows);
    std::vector<SeriesWindow> windows;
    for (std::size_t first = 0; first < length; first += windows.back().size) {
        const std::size_t size = std::clamp<std::size_t>(first, 1, full);
        windows.push_back(
            {first, length - first < 2 * size && size == full ? length - first : size, size == full});
    }
    return windows;
}

// The scatter about the local level, which a trend does not inflate.
struct SeriesNoise {
    double spread = 0;
    double far = 0;     // how far above its level one ordinary value in a hundred lies
    double memory = 1;  // successive values that are worth one independent value

    double error_of(std::size_t count) const {
        constexpr double trimming_cost = 1.2;
        return trimming_cost * spread * std::sqrt(std::min(1.0, memory / static_cast<double>(count)));
    }
};

SeriesNoise noise_of(Values series, const std::vector<SeriesWindow>& windows) {
    std::vector<double> residuals;
    for (const SeriesWindow& window : windows) {
        if (window.full) {
            const double level = level_of(window.of(series));
            for (const double value : window.of(series)) {
                residuals.push_back(value - level);
            }
        }
    }
    // Taking out each window's level takes some noise with it, most of all from short windows.
    const double restored = 1 + 3 / static_cast<double>(windows.back().size);
    const double correlation = std::clamp(restored * autocorrelation(ranks(residuals), 1), 0.0, 0.95);
    return {.spread = restored * decile_spread(residuals),
            .far = quantile(residuals, 0.99),
            .memory = (1 + correlation) / (1 - correlation)};
}

int mark_of(const SeriesWindow& window, Values series, double late, const SeriesNoise& noise) {
    const double shift = level_of(window.of(series)) - late;
    double needed = shift_z * std::hypot(noise.error_of(window.size), noise.error_of(series.size() / 4));
    if (window.size < shortest_full_window) {
        needed = std::max(needed, 2 * noise.far);  // too short to trim, so the tail counts
    }
    if (!window.full) {
        needed = std::max(needed, least_lost_runs * std::abs(late) / static_cast<double>(window.size));
    }
    if (std::abs(shift) <= std::max(needed, least_shift * std::abs(late))) {
        return 0;
    }
    return shift > 0 ? 1 : -1;
}

bool most_agree(const SeriesWindow& window, Replicates processes, Values lates) {
    double agreeing = 0;
    for (std::size_t i = 0; i < processes.size(); ++i) {
        const double shift = level_of(window.of(processes[i])) - lates[i];
        agreeing += shift * window.mark > least_shift * std::abs(lates[i]) ? 1 : 0;
    }
    return agreeing >= agreeing_share * static_cast<double>(processes.size());
}

// One past the last window of the stretch with this mark that begins at `from`. Short windows see little, so
// an unmarked one does not end the stretch, and neither does a single full one.
std::size_t stretch_end(const std::vector<SeriesWindow>& windows, std::size_t from, int mark) {
    std::size_t end = from;
    int unmarked = 0;
    for (std::size_t i = from; i < windows.size() && unmarked < 2; ++i) {
        if (windows[i].mark == mark) {
            end = i + 1;
            unmarked = 0;
        } else if (windows[i].mark == -mark && end > from) {
            break;
        } else if (windows[i].full) {
            ++unmarked;
        }
    }
    return end;
}

// Where the runs stop being mostly slower than the steady level; 0 if they never were.
std::size_t warmup_length(Values head, double late, const SeriesNoise& noise) {
    const double margin = std::max(least_shift * std::abs(late), noise.spread / 2);
    const double limit = margin + noise.spread;  // so that one outlier weighs no more than one slow run
    double sum = 0;
    double best = 0;
    std::size_t length = 0;
    for (std::size_t i = 0; i < head.size(); ++i) {
        sum += std::clamp(head[i] - late - margin, -limit, limit);
        if (sum > best) {
            best = sum;
            length = i + 1;
        }
    }
    return length;
}

SeriesShape shape_from(Values series, const std::vector<SeriesWindow>& windows, const SeriesNoise& noise) {
    const double late = late_level(series);
    const auto marked = [&](std::size_t from, std::size_t to, int mark) {
        return std::ranges::count_if(
            std::span(windows).subspan(from, to - from),
            [&](const SeriesWindow& window) { return window.full && window.mark == mark; });
    };
    std::size_t warm = stretch_end(windows, 0, 1);
    std::size_t discard = 0;
    if (warm > 0) {
        const SeriesWindow& next = windows[std::min(warm, windows.size() - 1)];
        discard = warmup_length(series.first(next.first + next.size), late, noise);
    }
    // A burst soon after a level start is no warm-up.
    if (discard == 0 || level_of(series.first((discard + 3) / 4)) < late + least_shift * std::abs(late)) {
        warm = discard = 0;
    }
    // One odd window is a disturbance; two are a pattern.
    const std::size_t fast = stretch_end(windows, warm, -1);
    if (marked(warm, fast, -1) >= 2 && marked(fast, windows.size(), -1) < 2) {
        const Values before =
            series.subspan(discard, std::max(discard, windows[fast - 1].first) - discard + 1);
        return {.kind = SeriesClass::slowdown,
                .early = level_of(before.first((before.size() + 1) / 2)),
                .late = late};
    }
    if (marked(warm, windows.size(), 1) + marked(warm, windows.size(), -1) >= 2 ||
        3 * discard > 2 * series.size()) {
        return {.kind = SeriesClass::no_steady_state,
                .early = level_of(series.first(series.size() / 4)),
                .late = late};
    }
    if (discard == 0) {
        return {.kind = SeriesClass::flat, .discard = 0, .early = late, .late = late};
    }
    return {.kind = SeriesClass::warmup,
            .discard = discard,
            .early = level_of(series.first(discard)),
            .late = late};
}

SeriesShape shape_of(Values series, Replicates witnesses) {
    std::vector<SeriesWindow> windows = windows_over(series.size());
    const SeriesNoise noise = noise_of(series, windows);
    const double late = late_level(series);
    std::vector<double> lates;
    for (const Values witness : witnesses) {
        lates.push_back(late_level(witness.first(series.size())));
    }
    for (SeriesWindow& window : windows) {
        window.mark = mark_of(window, series, late, noise);
        if (!most_agree(window, witnesses, lates)) {
            window.mark = 0;
        }
    }
    return shape_from(series, windows, noise);
}

}  // namespace

std::optional<SeriesShape> classify_series(Values series) {
    if (series.size() < fewest_runs_to_classify) {
        return std::nullopt;
    }
    return shape_of(series, {});
}

std::optional<SeriesShape> classify_replicates(Replicates processes) {
    const std::vector<double> typical = median_series(processes);
    if (typical.size() < fewest_runs_to_classify) {
        return std::nullopt;
    }
    SeriesShape shape = shape_of(typical, processes);
    // Processes that each wander in their own way have a level median.
    const auto wandering = std::ranges::count_if(
        processes, [](Values series) { return shape_of(series, {}).kind == SeriesClass::no_steady_state; });
    if (shape.kind == SeriesClass::flat && 2 * wandering > std::ssize(processes)) {
        shape.kind = SeriesClass::no_steady_state;
        shape.discard.reset();
    }
    return shape;
}

std::string describe_shape(const std::string& timings, const SeriesShape& shape, const std::string& unit) {
    const std::string early = show_quantity(shape.early, unit);
    const std::string late = show_quantity(shape.late, unit);
    switch (shape.kind) {
        case SeriesClass::flat:
            return fmt::format("{} are flat at {}", timings, late);
        case SeriesClass::warmup:
            return fmt::format("{} warm up from {} to {} over {}", timings, early, late,
                               show_count(static_cast<std::int64_t>(shape.discard.value_or(0)), "run"));
        case SeriesClass::slowdown:
            return fmt::format("{} slow down from {} to {} as a process goes on", timings, early, late);
        default:
            return fmt::format("{} move around {} and reach no steady state", timings, late);
    }
}

Finding grade_shape(std::string id, const std::string& description, const SeriesShape& shape) {
    // In the order of SeriesClass.
    constexpr std::array remedies{
        "", "Discard those runs in every new process.",
        "Check for throttling or a leak, and compare only runs of equal length.",
        "Look for other work or changing clocks; alternate what you compare, in many processes."};
    return {.id = std::move(id),
            .verdict = shape.kind == SeriesClass::flat ? Grade::trusted : Grade::limited,
            .summary = description + ".",
            .remedy = remedies.at(static_cast<std::size_t>(shape.kind)),
            .key = true,
            .details = {{"class", std::string(name_of(shape.kind))}}};
}

std::vector<double> median_series(Replicates processes) {
    if (processes.empty()) {
        return {};
    }
    std::vector<double> medians(std::ranges::min_element(processes, {}, &std::vector<double>::size)->size());
    std::vector<double> column(processes.size());
    for (std::size_t i = 0; i < medians.size(); ++i) {
        std::ranges::transform(processes, column.begin(), [&](Values series) { return series[i]; });
        medians[i] = median(column);
    }
    return medians;
}

}  // namespace tickproof
