#include "suite/count_findings.hpp"

#include <fmt/format.h>

#include <map>

#include "model/units.hpp"

namespace tickproof {

Findings judge_counts(const Readings& readings) {
    std::map<std::string, double> totals;
    std::map<std::string, Finding> absent;
    for (const Reading& reading : readings.starting("")) {
        for (const Count& count : reading.trial->counts) {
            if (count.raw) {
                totals[count.event] += static_cast<double>(*count.raw);
            } else {
                absent[count.event] = not_measured("counts/" + count.event, count.reason, count.remedy);
            }
        }
    }
    Findings findings;
    for (const auto& [event, total] : totals) {
        absent.erase(event);
        findings.push_back(
            {.id = "counts/" + event,
             .verdict = Verdict::limited,
             .value = total,
             .summary = fmt::format("{} counted {} over all trials, unchecked against a known answer.", event,
                                    show_number(total))});
    }
    for (const auto& [event, finding] : absent) {
        findings.push_back(finding);
    }
    return findings;
}

}  // namespace tickproof
