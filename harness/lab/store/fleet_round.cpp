#include "lab/store/fleet_round.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

#include "lab/store/layout.hpp"
#include "lab/store/store_records.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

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
    // A round dated ahead must not stay in force after this one.
    if (const std::string last = last_round_id(store); last >= round.id) {
        const std::size_t plus = std::min(last.find('+'), last.size());
        int number = 0;
        std::from_chars(last.data() + std::min(plus + 1, last.size()), last.data() + last.size(), number);
        round.id = fmt::format("{}+{:06}", last.substr(0, plus), number + 1);
    }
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
