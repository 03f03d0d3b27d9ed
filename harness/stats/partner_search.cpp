#include "stats/partner_search.hpp"

#include <set>

namespace tickproof {

void search_partners(std::span<const int> cpus, double threshold, const Slowdown& slowdown) {
    std::set<int> paired;
    for (const int victim : cpus) {
        if (paired.contains(victim)) {
            continue;
        }
        std::vector<int> others(cpus.begin(), cpus.end());
        std::erase(others, victim);
        std::span<const int> suspects = others;
        if (suspects.empty() || slowdown(victim, suspects) < threshold) {
            continue;
        }
        while (suspects.size() > 1) {
            const std::span<const int> half = suspects.first(suspects.size() / 2);
            suspects = slowdown(victim, half) >= threshold ? half : suspects.subspan(half.size());
        }
        if (slowdown(victim, suspects) >= threshold) {
            paired.insert(suspects.front());
        }
    }
}

}  // namespace tickproof
