#include "runs/judge/section_answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "runs/judge/fault_reach.hpp"

namespace tickproof {
namespace {

// A key finding, then one that was measured, then the one that needs most care.
std::string most_telling_summary(const Findings& findings) {
    const Finding& chosen = *std::ranges::max_element(findings, {}, [](const Finding& finding) {
        return std::tuple(finding.key, finding.verdict != Grade::not_measured, finding.verdict);
    });
    return chosen.summary.find(chosen.subject) != std::string::npos
               ? chosen.summary
               : fmt::format("{}: {}", chosen.subject, chosen.summary);
}

}  // namespace

void answer_sections(Judgement& judgement) {
    for (const auto& [section, question] : judgement.sections) {
        Findings own;
        for (const Finding& finding : judgement.findings) {
            if (section_of(finding.id) == section) {
                own.push_back(finding);
            }
        }
        if (own.empty()) {
            continue;
        }
        const auto given = std::ranges::find(judgement.answers, section, &Answer::section);
        Answer& answer =
            given != judgement.answers.end() ? *given : judgement.answers.emplace_back(Answer{section});
        if (const std::string faults = describe_reach(own); !faults.empty()) {
            answer.summary =
                fmt::format("Found {}.{}{}", faults, answer.summary.empty() ? "" : " ", answer.summary);
        } else if (answer.summary.empty()) {
            answer.summary = most_telling_summary(own);
        }
    }
}

}  // namespace tickproof
