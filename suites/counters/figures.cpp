#include <algorithm>

#include "counters.hpp"

namespace tickproof::suites::counters {
namespace {

std::vector<std::string> grade_row(const Graded& graded) {
    const GradedCount& count = graded.count;
    std::string grade(name_of(count.grade));
    std::ranges::replace(grade, '_', ' ');
    if (const auto obstacle = graded.finding.details.find("obstacle");
        obstacle != graded.finding.details.end()) {
        grade += fmt::format(" ({})", std::get<std::string>(obstacle->second));
    }
    const std::string none = "–";
    return {
        graded.name,
        grade,
        graded.finding.value ? fmt::format("{:.4f}", count.slope.value) : none,
        count.overhead ? show_quantity(count.overhead->value, graded.unit) : none,
        graded.finding.details.contains("least_work") ? show_quantity(*count.least_work, graded.unit) : none,
        graded.read_cost_ns ? show_time(graded.read_cost_ns->value) : none};
}

Figure draw_grade_table(const std::vector<Graded>& counters, const std::string& conclusion) {
    Table table{.columns = {"Counter", "Grade", "Slope", "Overhead", "Within 1% from", "Read cost"}};
    std::ranges::transform(counters, std::back_inserter(table.rows), grade_row);
    return {.name = "counters-grades",
            .title = conclusion,
            .caption =
                "A count is the overhead plus the slope times the true amount. A perfect counter has "
                "slope 1 and no overhead.",
            .body = std::move(table)};
}

Figure draw_errors(const std::vector<const Graded*>& measured) {
    Intervals plot{.x = {.label = "Count less known answer", .unit = "%"},
                   .marks = {{-1, "−1%"}, {1, "+1%"}}};
    std::int64_t good = 0;
    for (const Graded* graded : measured) {
        good += graded->count.least_work ? 1 : 0;
        for (const CountedSize& size : graded->count.sizes) {
            if (size.expected > 0) {
                const double percent = 100 / size.expected;
                plot.rows.push_back(
                    {.label = fmt::format("{}, {}", graded->name, show_quantity(size.expected, graded->unit)),
                     .value = size.error * percent,
                     .interval = {{size.low_error * percent, size.high_error * percent}}});
            }
        }
    }
    return {.name = "counters-errors",
            .title = fmt::format("{} of {} come within 1% on enough work", good,
                                 show_count(std::ssize(measured), "counter")),
            .caption =
                "Each row is one size of work: the median error, and the range of the middle 80% of "
                "windows. A fixed overhead shows as an error that shrinks as the work grows.",
            .body = std::move(plot)};
}

std::optional<Figure> draw_read_costs(const std::vector<const Graded*>& measured) {
    Intervals plot{.x = {.label = "One read", .unit = "ns", .log = true}};
    for (const Graded* graded : measured) {
        if (graded->read_cost_ns) {
            plot.rows.push_back({.label = graded->name,
                                 .value = graded->read_cost_ns->value,
                                 .interval = graded->read_cost_ns->interval});
        }
    }
    if (plot.rows.empty()) {
        return std::nullopt;
    }
    const double dearest_ns = std::ranges::max(plot.rows, {}, &Intervals::Row::value).value;
    return Figure{
        .name = "counters-read-costs",
        .title = fmt::format("Reading a counter costs up to {}", show_time(dearest_ns)),
        .caption =
            "One read is taken as half the time to start and stop the counter. Lines are 95% intervals.",
        .body = std::move(plot)};
}

}  // namespace

std::vector<Figure> draw_grades(const std::vector<Graded>& counters, const std::string& conclusion) {
    std::vector<const Graded*> measured;
    for (const Graded& graded : counters) {
        if (graded.count.grade != CountGrade::not_measured) {
            measured.push_back(&graded);
        }
    }
    std::vector<Figure> figures{draw_grade_table(counters, conclusion), draw_errors(measured)};
    if (std::optional<Figure> costs = draw_read_costs(measured)) {
        figures.push_back(std::move(*costs));
    }
    return figures;
}

}  // namespace tickproof::suites::counters
