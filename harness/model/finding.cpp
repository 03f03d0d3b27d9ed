#include "model/finding.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tickproof {

std::optional<double> Finding::number(const std::string& detail) const {
    const auto found = details.find(detail);
    const double* held = found == details.end() ? nullptr : std::get_if<double>(&found->second);
    return held == nullptr ? std::nullopt : std::optional(*held);
}

Finding not_measured(std::string id, std::string reason, std::string remedy) {
    return {.id = std::move(id),
            .verdict = Grade::not_measured,
            .summary = std::move(reason),
            .remedy = std::move(remedy)};
}

Finding no_answer(std::string id, std::string reason, std::string remedy) {
    Finding finding = not_measured(std::move(id), std::move(reason), std::move(remedy));
    finding.incidental = true;
    return finding;
}

Result decide(std::span<const Finding> findings, std::span<const Change> changes,
              std::span<const Doubt> doubts) {
    // In a comparison, a fault's change says whether it is new.
    const auto fails = [&](const Finding& finding) {
        return finding.fails() && std::ranges::none_of(changes, [&](const Change& change) {
                   return change.fault && change.id == finding.id;
               });
    };
    if (std::ranges::any_of(findings, fails) || std::ranges::any_of(changes, &Change::fails)) {
        return Result::fail;
    }
    return doubts.empty() && std::ranges::none_of(changes, &Change::blocks_a_pass) ? Result::pass
                                                                                   : Result::inconclusive;
}

std::vector<const Figure*> figures_with_sheets(const Findings& findings) {
    std::vector<const Figure*> figures;
    for (const Finding& finding : findings) {
        for (const Figure& figure : finding.figures) {
            if (const Table* table = std::get_if<Table>(&figure.body);
                table != nullptr && !table->sheet.rows.empty()) {
                figures.push_back(&figure);
            }
        }
    }
    return figures;
}

void append(Findings& findings, Findings more) {
    findings.insert(findings.end(), std::make_move_iterator(more.begin()),
                    std::make_move_iterator(more.end()));
}

}  // namespace tickproof
