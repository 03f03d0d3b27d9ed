#pragma once

#include "compare/night_readings.hpp"
#include "lab/history/history.hpp"
#include "lab/history/metric_history.hpp"

namespace tickproof {

// "2027-03-31"
std::string date_of(const Night& night);

Figure metric_figure(const MetricHistory& history, std::string title, std::span<const Night> nights,
                     std::span<const SetupChange> setup_changes);

Figure metrics_table(std::span<const MetricHistory> histories);

Figure setup_table(std::span<const Night> nights, std::span<const SetupChange> setup_changes);

Figure nights_table(std::span<const Night> nights, const ReportLink& link);

// Metrics that moved the same way at the same time.
struct JointMovement {
    std::string when;
    Change first;
    std::string coincidence;  // what else changed then
    std::int64_t metrics = 0;
};

// They run newest first.
Figure movements_table(std::span<const JointMovement> movements);

}  // namespace tickproof
