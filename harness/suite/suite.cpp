#include "suite/suite.hpp"

#include <algorithm>

#include "model/error.hpp"

namespace tickproof {

std::vector<const Suite*> all_suites() {
    std::vector<const Suite*> suites;
    for (const auto& [name, suite] : registered<Suite>()) {
        suites.push_back(&suite);
    }
    std::ranges::stable_sort(suites, {}, &Suite::position);
    return suites;
}

const Suite& find_suite(const std::string& name) {
    std::vector<std::string> known;
    for (const Suite* suite : all_suites()) {
        if (suite->name == name) {
            return *suite;
        }
        known.push_back(suite->name);
    }
    throw Error(fmt::format("use the suite \"{}\"", name), "there is no such suite",
                fmt::format("Choose from {}.", fmt::join(known, ", ")));
}

}  // namespace tickproof
