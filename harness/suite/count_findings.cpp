#include "suite/count_findings.hpp"

#include <fmt/format.h>

#include <map>

#include "model/units.hpp"

namespace tickproof {

Findings judge_counts(const Readings& readings) {
    struct Total {
        std::optional<double> sum;
        const Count* first = nullptr;
    };
    std::map<std::string, Total> totals;
    for (const Reading& reading : readings.starting("")) {
        for (const Count& count : reading.trial->counts) {
            Total& total = totals.try_emplace(count.event, Total{.first = &count}).first->second;
            if (count.raw) {
                total.sum = total.sum.value_or(0) + static_cast<double>(*count.raw);
            }
        }
    }
    Findings findings;
    for (const auto& [event, total] : totals) {
        const std::string id = "counts/" + event;
        if (total.sum) {
            findings.push_back(
                {.id = id,
                 .value = total.sum,
                 .summary = fmt::format("{} counted {} over all trials.", event, show_number(*total.sum))});
        } else {
            findings.push_back(not_measured(id, total.first->reason, total.first->remedy));
        }
    }
    return findings;
}

}  // namespace tickproof
