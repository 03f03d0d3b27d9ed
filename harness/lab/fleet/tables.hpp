#pragma once

#include "lab/fleet/fleet.hpp"

namespace tickproof::fleet {

// Worst first.
enum class Status { fail, silent, inconclusive, pass };
constexpr std::array<std::string_view, 4> spellings(Status /*tag*/) {
    return {"fail", "silent", "inconclusive", "pass"};
}

// A member as the fleet judged it.
struct Entry {
    const FleetMember* member;
    const Judgement* judgement;
    Status status;
};

// Both take entries that are sorted worst first.

// A row for each thing that is wrong, with all the machines that share it.
Table trouble_table(std::span<const Entry> entries);

// A finding for each model, worst first, with the table of its devices.
Findings model_findings(std::span<const Entry> entries);

using Members = std::vector<const FleetMember*>;

// The order in which node2 comes before node10.
bool counts_before(const std::string& one, const std::string& other);

constexpr std::size_t most_named_hosts = 12;

// Their machines, each once: "node2, node10 and 5 more".
std::string host_names(const Members& members, std::size_t most = most_named_hosts);

}  // namespace tickproof::fleet
