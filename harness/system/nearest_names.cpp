#include "system/nearest_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>

namespace tickproof {
namespace {

std::size_t edits_between(std::string_view from, std::string_view to) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (lower(letter) == lower(to[at - 1]) ? 0 : 1);
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view typed, const std::vector<std::string>& known) {
    constexpr std::size_t wanted = 3;
    constexpr std::size_t longest_name = 200;
    std::set<std::pair<std::size_t, std::string>> ranked;
    for (const std::string& name : known) {
        ranked.emplace(edits_between(typed.substr(0, longest_name), name), name);
    }
    std::vector<std::string> nearest;
    for (auto entry = ranked.begin(); entry != ranked.end() && nearest.size() < wanted; ++entry) {
        nearest.push_back(entry->second);
    }
    return nearest;
}

std::string did_you_mean(const std::string& typed, const std::vector<std::string>& known) {
    return fmt::format("The nearest names are: {}.", fmt::join(nearest_names(typed, known), ", "));
}

}  // namespace tickproof
