#include <algorithm>
#include <cmath>

#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

// As many as fit in 80 columns.
constexpr std::array tabled_durations_ns{5e3, 10e3, 20e3, 50e3, 100e3, 1e6, 10e6};
// The title answers for one case: a short kernel, and the trust map's middle grade.
constexpr double short_kernel_ns = 20e3;
constexpr double usable_error = 0.05;

// As a share of the duration, interpolated on logarithmic axes. Empty outside what was measured.
std::optional<double> error_at(const ErrorCurve& curve, double duration_ns) {
    const auto above = std::ranges::upper_bound(curve, duration_ns, {}, &ErrorPoint::duration_ns);
    if (above == curve.begin() || above == curve.end()) {
        return std::nullopt;
    }
    const ErrorPoint& below = *std::prev(above);
    const double share =
        std::log(duration_ns / below.duration_ns) / std::log(above->duration_ns / below.duration_ns);
    return std::pow(below.error_ns.value, 1 - share) * std::pow(above->error_ns.value, share) / duration_ns;
}

// A third digit would be noise.
std::string show_error(double share) {
    constexpr double finest = 0.001;
    if (share < finest) {
        return "<" + show_percent(finest);
    }
    const double step = std::pow(10, std::floor(std::log10(share)) - 1);
    return show_percent(std::round(share / step) * step);
}

std::vector<std::string> error_row(std::string label, const ErrorCurve& curve) {
    std::vector<std::string> row{std::move(label)};
    row.reserve(1 + tabled_durations_ns.size());
    for (const double duration_ns : tabled_durations_ns) {
        const std::optional<double> error = error_at(curve, duration_ns);
        row.push_back(error ? show_error(*error) : "-");
    }
    return row;
}

std::string answer_of(const Accuracy& accuracy) {
    const std::optional<double> raw = error_at(accuracy.raw, short_kernel_ns);
    const std::optional<double> corrected = error_at(accuracy.corrected, short_kernel_ns);
    if (!raw || !corrected) {
        return accuracy.untrusted ? "no, it is faulty" : "not measured";
    }
    if (*raw <= usable_error) {
        return "yes";
    }
    return *corrected <= usable_error ? "no, unless its bias is subtracted" : "no";
}

}  // namespace

std::optional<Figure> error_table(const std::vector<Accuracy>& all) {
    Table table{.columns = {"Typical error at"}};
    std::ranges::transform(tabled_durations_ns, std::back_inserter(table.columns), show_time);
    std::vector<std::string> answers;
    for (const Accuracy& accuracy : all) {
        if (accuracy.command != "kernel") {
            continue;
        }
        answers.push_back(fmt::format("{} time: {}", accuracy.timer, answer_of(accuracy)));
        if (!accuracy.raw.empty()) {
            table.rows.push_back(error_row(accuracy.timer + " time", accuracy.raw));
            table.rows.push_back(error_row(accuracy.timer + " time, bias subtracted", accuracy.corrected));
        }
    }
    if (table.rows.empty()) {
        return std::nullopt;
    }
    return Figure{.name = "timers-error-table",
                  .title = fmt::format("Can a {} timing be trusted to {}? By {}.", show_time(short_kernel_ns),
                                       show_percent(usable_error), fmt::join(answers, ". By ")),
                  .caption =
                      "How far a typical single reading of a kernel lies from its true duration, "
                      "interpolated between the lengths measured. A dash lies outside them.",
                  .body = std::move(table),
                  .lead = true};
}

}  // namespace tickproof::suites::timers
