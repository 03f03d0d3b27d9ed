#include "verdict/setup_changes.hpp"

#include <fmt/format.h>

#include <map>

#include "model/lookups.hpp"
#include "verdict/driver_identity.hpp"

namespace tickproof {
namespace {

struct SetupPart {
    std::string what;
    std::string identity;  // empty when the run does not say
    std::string name;
};

std::vector<SetupPart> setup_of(const JudgedRun& run) {
    constexpr std::size_t hash_digits = 8;
    const Device& device = run.manifest.device;
    const std::string hash = driver_hash(run);
    const auto fact = [&](const char* what, const std::string& key) {
        return SetupPart{what, machine_fact(run.manifest, key), machine_fact(run.manifest, key)};
    };
    return {{"driver", hash, fmt::format("{} ({})", device.driver_version, hash.substr(0, hash_digits))},
            fact("kernel", "kernel"),
            fact("microcode", "microcode"),
            fact("BIOS", "bios"),
            {"VBIOS", vbios_of(run), vbios_of(run)}};
}

}  // namespace

std::vector<SetupChange> find_setup_changes(std::span<const Night> nights) {
    std::vector<SetupChange> changes;
    std::map<std::string, SetupPart> last_seen;
    for (std::size_t night = 0; night < nights.size(); ++night) {
        for (const SetupPart& part : setup_of(nights[night].summary)) {
            if (part.identity.empty()) {
                continue;
            }
            SetupPart& last = last_seen.try_emplace(part.what, part).first->second;
            if (last.identity != part.identity) {
                changes.push_back({night, part.what, last.name, part.name});
                last = part;
            }
        }
    }
    return changes;
}

}  // namespace tickproof
