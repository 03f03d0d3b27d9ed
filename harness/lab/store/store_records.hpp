#pragma once

// The kinds of record in a store. Reading throws Error for a damaged or foreign file, or a newer
// format.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "lab/store/fleet_round.hpp"
#include "model/night.hpp"

namespace tickproof {

std::string store_file_text();
void check_store_file(const std::filesystem::path& path);

struct NightRecord {
    Night night;
    // The size of each file of raw readings. rsync copies in any order, so the record may arrive before them.
    std::map<std::string, std::uint64_t> raw_bytes;
};

std::string night_text(const NightRecord& record);
NightRecord read_night(const std::filesystem::path& path);

std::string approval_text(const Baseline& baseline);
Baseline read_approval(const std::filesystem::path& path);

std::string round_text(const FleetRound& round);
FleetRound read_round(const std::filesystem::path& path);

}  // namespace tickproof
