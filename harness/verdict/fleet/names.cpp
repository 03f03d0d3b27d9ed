#include "verdict/fleet/names.hpp"

#include <fmt/format.h>

#include <cstring>
#include <set>

namespace tickproof::fleet {

bool counts_before(const std::string& one, const std::string& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
}

std::string host_names(const Members& members, std::size_t most) {
    std::set<std::string, decltype(&counts_before)> hosts(counts_before);
    for (const FleetMember* member : members) {
        hosts.insert(member->state.key.host);
    }
    std::vector<std::string> names(hosts.begin(), hosts.end());
    if (names.size() > most) {
        names.resize(most);
        names.back() = fmt::format("{} more", hosts.size() - most + 1);
    }
    if (names.size() < 2) {
        return names.empty() ? "" : names.front();
    }
    return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace tickproof::fleet
