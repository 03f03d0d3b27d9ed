#include "compare/machine_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compare/noise_model.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

constexpr const char* pool_host_key = "Host in the pool";
constexpr const char* caches_key = "CPU caches";
constexpr const char* clock_key = "CPU clock (MHz)";

// The recorded clock is often a moment's reading, so only sides that are always this far apart differ.
constexpr double other_clock_ratio = 1.1;

std::set<std::string> facts_of(const Side& side, const std::string& key) {
    std::set<std::string> facts;
    for (const JudgedRun& run : side) {
        facts.insert(machine_fact(run.manifest, key));
    }
    return facts;
}

bool clocks_differ(const Side& baseline, const Side& candidate) {
    const auto clocks_mhz = [](const Side& side) {
        std::vector<double> clocks;
        for (const std::string& clock : facts_of(side, clock_key)) {
            if (!clock.empty()) {
                clocks.push_back(std::strtod(clock.c_str(), nullptr));
            }
        }
        return clocks;
    };
    const std::vector<double> before = clocks_mhz(baseline);
    const std::vector<double> after = clocks_mhz(candidate);
    return !before.empty() && !after.empty() &&
           (minimum(before) > other_clock_ratio * maximum(after) ||
            minimum(after) > other_clock_ratio * maximum(before));
}

// The part of the machines' variance that stays in a side's mean, beyond what its files' scatter accounts
// for.
double share_of_machine_variance(const Side& side) {
    return 1 / static_cast<double>(facts_of(side, pool_host_key).size()) -
           1 / static_cast<double>(side.size());
}

}  // namespace

Machine machine_of_file(const ImportedMachine& recorded) {
    return {{"hostname", recorded.hostname},
            {"cpu", recorded.cpu},
            {caches_key, recorded.caches},
            {clock_key, recorded.cpu_mhz > 0 ? fmt::format("{:.0f}", recorded.cpu_mhz) : ""}};
}

std::optional<Finding> form_pool(Side& baseline, Side& candidate) {
    std::vector<Manifest*> all;
    for (Side* side : {&baseline, &candidate}) {
        std::ranges::transform(*side, std::back_inserter(all), [](JudgedRun& run) { return &run.manifest; });
    }
    const bool caches_known =
        std::ranges::none_of(all, [](const Manifest* one) { return machine_fact(*one, caches_key).empty(); });
    std::set<std::string> hosts;
    std::set<std::string> hardware;
    for (Manifest* manifest : all) {
        Machine& machine = manifest->machine;
        if (caches_known) {
            machine["cpu"] += ", " + std::exchange(machine[caches_key], "");
        }
        hosts.insert(machine["hostname"]);
        hardware.insert(machine["cpu"] + manifest->device.name);
    }
    hosts.erase("");
    if (hosts.size() < 2 || hardware.size() > 1 || hardware.contains("") ||
        clocks_differ(baseline, candidate)) {
        return std::nullopt;
    }
    for (Manifest* manifest : all) {
        manifest->machine[pool_host_key] = std::exchange(manifest->machine["hostname"], "");
    }
    return Finding{.id = "sides/machine",
                   .verdict = Grade::limited,
                   .summary = fmt::format("The files come from {} with the same recorded hardware ({}), so "
                                          "the noise of a pool of machines is allowed for.",
                                          show_count(std::ssize(hosts), "hostname"), *hardware.begin()),
                   .remedy = "To see smaller changes, measure both sides in one job, on one machine.",
                   .details = {{"same_machine", false},
                               {"same_device", true},
                               {"same_hardware", true},
                               {"hosts", static_cast<double>(hosts.size())}}};
}

double pool_noise(const Side& baseline, const Side& candidate) {
    if (!candidate.front().manifest.machine.contains(pool_host_key)) {
        return 0;
    }
    const double share = (share_of_machine_variance(baseline) + share_of_machine_variance(candidate)) / 2;
    return std::hypot(noise_model::machine_of_a_pool * std::sqrt(share), noise_model::drift_of_a_pool);
}

}  // namespace tickproof
