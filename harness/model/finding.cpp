#include "model/finding.hpp"

#include <iterator>
#include <utility>

namespace tickproof {

Finding not_measured(std::string id, std::string reason, std::string remedy) {
    return {.id = std::move(id),
            .verdict = Verdict::not_measured,
            .summary = std::move(reason),
            .remedy = std::move(remedy)};
}

void append(Findings& findings, Findings more) {
    findings.insert(findings.end(), std::make_move_iterator(more.begin()),
                    std::make_move_iterator(more.end()));
}

}  // namespace tickproof
