#pragma once

#include <ctime>

#include "lab/fleet/fleet.hpp"
#include "lab/store/lab_store.hpp"
#include "lab/store_pages.hpp"

namespace tickproof::fleet {

constexpr const char* unfinished_night =
    "A night has begun and not ended: it is still running, or it hung, was killed or could not be stored.";

struct NodeStatus {
    std::vector<FleetMember> members;
    std::vector<std::string> problems;  // sentences on why more machines may have been expected
};

// Every device of the store that is not retired, and every other machine that is expected, with why the night
// of each does not count, if so. Links lead from `page_folder`.
NodeStatus call_roll(const LabStore& store, const FleetExpectation& expectation, std::time_t now,
                     const std::filesystem::path& page_folder);

}  // namespace tickproof::fleet
