#pragma once

#include <ctime>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lab/store/lab_store.hpp"

namespace tickproof {

// One `fleet run`.
struct FleetRound {
    struct Node {
        std::vector<std::string> earlier_nights;  // the id of each device's latest, before the job
        std::string fate;                         // a sentence on what became of the job, once that is known
    };
    std::string id;  // its folder's name; ids sort in the order in which rounds began
    std::time_t started = 0;
    std::map<std::string, Node> nodes;
};

// A round that starts now, with a folder of its own and no record yet. Throws Error.
FleetRound begin_round(const LabStore& store);

void save_round(const LabStore& store, const FleetRound& round);

// The id of the newest round that has a record, or nothing.
std::string last_round_id(const LabStore& store);

// Throws Error for a record that is damaged or of a newer format.
FleetRound load_round(const LabStore& store, const std::string& id);

std::filesystem::path job_output_file(const LabStore& store, const FleetRound& round,
                                      const std::string& node);

}  // namespace tickproof
