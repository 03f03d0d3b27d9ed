#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lab/config.hpp"
#include "lab/store/lab_store.hpp"
#include "model/finding.hpp"
#include "model/policy.hpp"

namespace tickproof {

// Which machines should have reported, beyond those that the store knows and the last `fleet run` submitted.
struct FleetExpectation {
    std::vector<std::string> nodes;  // host lists, as Slurm spells them: "node[1-3],gpu07"
    // A day, with room for a soak and a change of the clocks; a missed night is older by the morning.
    double max_age_hours = 27;
    std::string round;  // the id of a `fleet run` that counts even if a later one has begun
};

FleetExpectation expectation_of(const FleetConfig& config);

struct StorePages {
    Judgement judgement;
    bool drawn = false;
    std::vector<std::string>
        failures;  // to draw or write a file, with remedies; the others are still written
};

// Judges the fleet from each device's latest night, and rewrites findings.json, junit.xml, tickproof.prom
// and, if asked, index.html (and report.html, its copy) at the top of the store. Many machines may call it at
// once. Throws Error when the store cannot be read.
StorePages rewrite_store_pages(const std::filesystem::path& store, const FleetExpectation& expectation,
                               bool draw);

// The same files in another folder, with links into the store, which is only read.
StorePages write_store_pages(const std::filesystem::path& store, const FleetExpectation& expectation,
                             bool draw, const std::filesystem::path& folder);

// The findings.json of a device's history page, against the baseline now in force. Throws Error.
void write_history(const LabStore& store, const DeviceKey& key, const Policy& policy);

}  // namespace tickproof
