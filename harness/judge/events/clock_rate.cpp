#include "judge/events/clock_rate.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/trial.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

double advance(std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(elapsed(from, to));
}

std::optional<RateBounds> bound_rate(const Bracketed& earlier, const Bracketed& later, double slack) {
    const auto least_ns = static_cast<double>(later.host_begin_ns - earlier.host_end_ns);
    const auto most_ns = static_cast<double>(later.host_end_ns - earlier.host_begin_ns);
    if (least_ns <= 0) {
        return std::nullopt;
    }
    return RateBounds{(advance(earlier.begin, later.end) - slack) / most_ns,
                      (advance(earlier.end, later.begin) + slack) / least_ns};
}

// The tightest bracket in each window of host time.
std::vector<Bracketed> anchors(std::span<const Bracketed> readings, std::int64_t window_ns) {
    std::vector<Bracketed> tightest;
    std::int64_t window_end_ns = 0;
    for (const Bracketed& reading : readings) {
        if (tightest.empty() || reading.host_begin_ns >= window_end_ns) {
            tightest.push_back(reading);
            window_end_ns = reading.host_begin_ns + window_ns;
        } else if (reading.host_ns() < tightest.back().host_ns()) {
            tightest.back() = reading;
        }
    }
    return tightest;
}

// The tightest bracket in each of so many equal shares of the readings.
std::vector<Bracketed> anchors_by_count(std::span<const Bracketed> readings, std::size_t shares) {
    shares = std::min(shares, readings.size());
    std::vector<Bracketed> tightest(shares);
    for (std::size_t share = 0; share < shares; ++share) {
        const std::size_t first = share * readings.size() / shares;
        const std::size_t end = (share + 1) * readings.size() / shares;
        tightest[share] = std::ranges::min(readings.subspan(first, end - first), {}, &Bracketed::host_ns);
    }
    return tightest;
}

// With fewer, one jump would be the median.
constexpr std::size_t least_stretches = 5;

// The median bounds over the stretches between successive points.
std::optional<RateBounds> median_rate(const std::vector<Bracketed>& points, double slack) {
    std::vector<double> lows;
    std::vector<double> highs;
    for (std::size_t next = 1; next < points.size(); ++next) {
        if (const auto bounds = bound_rate(points[next - 1], points[next], slack)) {
            lows.push_back(bounds->low);
            highs.push_back(bounds->high);
        }
    }
    if (lows.size() < least_stretches) {
        return std::nullopt;
    }
    // One rate lies within most stretches' bounds. Frequent jumps move the median too, but unevenly.
    if (quantile(lows, 0.75) - quantile(highs, 0.25) > 2 * rate_tolerance * std::abs(median(highs))) {
        return std::nullopt;
    }
    return RateBounds{median(lows), median(highs)};
}

bool explains_every_reading(RateBounds rate, std::span<const Bracketed> readings, double slack) {
    const RateBounds allowed{rate.low * (1 - rate_tolerance), rate.high * (1 + rate_tolerance)};
    for (std::size_t index = 0; index < readings.size(); ++index) {
        const Bracketed& reading = readings[index];
        if (elapsed(reading.begin, reading.end) < 0 || jump_between(reading, reading, allowed, slack) != 0 ||
            (index > 0 && jump_between(readings[index - 1], reading, allowed, slack) != 0)) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::optional<RateBounds> overall_rate(std::span<const Bracketed> readings, double slack) {
    if (readings.empty()) {
        return std::nullopt;
    }
    const std::vector<Bracketed> points =
        anchors(readings, (readings.back().host_begin_ns - readings.front().host_begin_ns) / 8);
    std::optional<RateBounds> best;
    for (std::size_t first = 0; first < points.size() / 2; ++first) {
        for (std::size_t last = points.size() / 2; last < points.size(); ++last) {
            const std::optional<RateBounds> bounds = bound_rate(points[first], points[last], slack);
            if (bounds && (!best || bounds->high - bounds->low < best->high - best->low)) {
                best = bounds;
            }
        }
    }
    return best;
}

std::optional<RateBounds> typical_rate(std::span<const Bracketed> readings, double slack) {
    // Hundreds of brackets long, yet shorter than any counter takes to wrap.
    constexpr std::int64_t stretch_ns = 20 * millisecond;
    if (const std::vector<Bracketed> points = anchors(readings, stretch_ns);
        points.size() > least_stretches) {
        return median_rate(points, slack);
    }
    // A brief process has only shorter stretches, whose wide bounds could pass jumps off as a rate.
    const std::optional<RateBounds> rate =
        median_rate(anchors_by_count(readings, least_stretches + 1), slack);
    return rate && explains_every_reading(*rate, readings, slack) ? rate : std::nullopt;
}

double jump_between(const Bracketed& earlier, const Bracketed& later, RateBounds rate, double slack) {
    const auto most_ns = static_cast<double>(later.host_end_ns - earlier.host_begin_ns);
    const auto least_ns = static_cast<double>(later.host_begin_ns - earlier.host_end_ns);
    const double ahead = advance(earlier.begin, later.end) - most_ns * rate.high;
    const double behind =
        least_ns * (least_ns > 0 ? rate.low : rate.high) - advance(earlier.end, later.begin);
    if (ahead > slack) {
        return ahead;
    }
    return behind > slack ? -behind : 0;
}

std::optional<RateBounds> steady_rate(std::span<const Bracketed> readings, double slack) {
    const std::optional<RateBounds> rate = overall_rate(readings, slack);
    if (!rate || rate->low <= 0 || rate->high > rate->low * (1 + 2 * rate_tolerance)) {
        return std::nullopt;
    }
    return explains_every_reading(*rate, readings, slack) ? rate : std::nullopt;
}

}  // namespace tickproof
