#include "compare/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/units.hpp"
#include "model/workloads.hpp"

namespace tickproof {
namespace {

// Of one workload file.
struct Checksums {
    Contrast whole;
    std::map<std::string, Contrast> ingredients;
};

void note_checksums(std::map<std::string, Checksums>& by_label, const Side& runs,
                    std::set<std::string> Contrast::*side) {
    for (const JudgedRun& run : runs) {
        for (const Job& job : run.manifest.jobs) {
            const auto user = job.workload.as<workload::UserKernel>();
            if (!job.workload.is<workload::UserKernel>() || user.point.empty()) {
                continue;
            }
            Checksums& file = by_label[user.label];
            (file.whole.*side).insert(source_checksum(job));
            for (std::size_t index = 0;
                 index < std::min(user.ingredients.size(), user.ingredient_checksums.size()); ++index) {
                (file.ingredients[user.ingredients[index]].*side).insert(user.ingredient_checksums[index]);
            }
        }
    }
}

}  // namespace

Contrasts edits_between(const Side& baseline, const Side& candidate) {
    std::map<std::string, Checksums> by_label;
    note_checksums(by_label, baseline, &Contrast::baseline);
    note_checksums(by_label, candidate, &Contrast::candidate);
    Contrasts edits;
    std::vector<std::string> phrases;
    for (auto& [label, file] : by_label) {
        // A run of format 1 may have only the checksum of the whole.
        if (std::ranges::none_of(file.ingredients, [](const auto& entry) { return entry.second.known(); })) {
            file.ingredients = {{"source or workload file", file.whole}};
        }
        for (auto& [name, ingredient] : file.ingredients) {
            for (std::set<std::string>* side : {&ingredient.baseline, &ingredient.candidate}) {
                if (side->empty() && file.whole.known()) {
                    side->insert("none");
                }
            }
            if (ingredient.differs()) {
                phrases.push_back(fmt::format("{}'s {}", label.empty() ? "your kernel" : label, name));
                edits.emplace_back(ingredient).what = capitalised(phrases.back());
            }
        }
    }
    for (Contrast& edit : edits) {
        edit.cause = "the edit of " + name_a_few(phrases);
    }
    return edits;
}

}  // namespace tickproof
