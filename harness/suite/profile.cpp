#include "suite/profile.hpp"

#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {

const std::vector<Profile>& profiles() {
    // Longer profiles add processes before samples: intervals come from processes, and samples fill the disk.
    static const std::vector<Profile> all{
        {.name = "quick", .processes = 6, .effort = 1, .deadline_s = 20},
        // 32 bits of 52 ns wrap every 223 s.
        {.name = "nightly", .processes = 48, .effort = 2, .deadline_s = 60, .ageing_ns = 240 * second},
        // 36 bits of them wrap every 60 minutes, and a driver has hung with over 20 s of work queued.
        {.name = "soak",
         .processes = 48,
         .effort = 6,
         .deadline_s = 120,
         .ageing_ns = 3900 * second,
         .long_queue_ns = 30 * second}};
    return all;
}

const Profile& find_profile(const std::string& name) {
    std::string known;
    for (const Profile& profile : profiles()) {
        if (profile.name == name) {
            return profile;
        }
        known += (known.empty() ? "" : ", ") + profile.name;
    }
    throw Error("use the profile \"" + name + "\"", "there is no such profile", "Choose from " + known + ".");
}

}  // namespace tickproof
