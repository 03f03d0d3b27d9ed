#include "store/lab/fleet_round.hpp"

#include <fmt/format.h>

#include <ranges>

#include "store/lab/layout.hpp"
#include "store/lab/store_records.hpp"
#include "system/files.hpp"
#include "system/utc.hpp"

namespace tickproof {
namespace {

constexpr const char* rounds_folder = "fleet";

std::filesystem::path round_file(const LabStore& store, const std::string& id) {
    return store.root() / rounds_folder / id / "round.json";
}

}  // namespace

FleetRound begin_round(const LabStore& store) {
    // Microseconds keep rounds of one second in order, and those of two machines apart.
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    FleetRound round{
        .id = fmt::format("{}-{:06}", layout::stamp_of(utc_text(now.tv_sec)), now.tv_nsec / 1000),
        .started = now.tv_sec};
    layout::make_folders(round_file(store, round.id).parent_path());
    return round;
}

void save_round(const LabStore& store, const FleetRound& round) {
    layout::write_record(round_file(store, round.id), round_text(round));
}

std::string last_round_id(const LabStore& store) {
    const std::vector<std::string> ids = layout::names_in(store.root() / rounds_folder);
    for (const std::string& id : std::views::reverse(ids)) {
        if (present(round_file(store, id))) {
            return id;
        }
    }
    return "";
}

FleetRound load_round(const LabStore& store, const std::string& id) {
    FleetRound round = read_round(round_file(store, id));
    round.id = id;
    return round;
}

std::filesystem::path job_output_file(const LabStore& store, const FleetRound& round,
                                      const std::string& node) {
    return round_file(store, round.id).parent_path() / (layout::folder_name(node) + ".txt");
}

}  // namespace tickproof
