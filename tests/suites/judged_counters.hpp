#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "model/finding.hpp"

namespace tickproof::simulation {

// A fixture's view of the counters suite's findings, by id.
struct JudgedCounters {
    std::map<std::string, Finding> found;

    std::string detail(const std::string& id, const std::string& field = "grade") const {
        return std::get<std::string>(found.at(id).details.at(field));
    }

    std::vector<std::string> miscounts() const {
        std::vector<std::string> ids;
        for (const auto& [id, finding] : found) {
            if (finding.fault) {
                EXPECT_EQ(finding.fault, Fault::miscount);
                ids.push_back(id);
            }
        }
        return ids;
    }
};

}  // namespace tickproof::simulation
