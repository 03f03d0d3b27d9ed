#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/upkeep.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "store/lab/pruning.hpp"

namespace tickproof {

int prune_command(const UpkeepOptions& upkeep, double older_than_days) {
    constexpr double day_s = 24 * 60 * 60;
    if (!std::isfinite(older_than_days) || older_than_days < 0) {
        throw Error("prune", fmt::format("--older-than is {}", older_than_days), "Give 0 days or more.");
    }
    const Config config = read_config(upkeep.config);
    const LabStore store = LabStore::open(chosen_store(upkeep.store, config));
    const double cutoff = std::max(0.0, static_cast<double>(std::time(nullptr)) - older_than_days * day_s);

    const Pruned pruned = prune_store(store, static_cast<std::time_t>(cutoff));
    fmt::print("Freed {} from {}{}. Kept every summary, and the readings of {} of that age.\n",
               show_bytes(static_cast<double>(pruned.freed_bytes)), show_count(pruned.nights, "night"),
               pruned.unfinished > 0 ? " and " + show_count(pruned.unfinished, "unfinished run") : "",
               show_count(pruned.baselines_kept, "approved night"));
    for (const std::string& problem : pruned.problems) {
        print_error(problem);
    }
    refresh_store_pages(store, config, !upkeep.no_report);
    return pruned.problems.empty() ? 0 : exit_wrong_call;
}

}  // namespace tickproof
