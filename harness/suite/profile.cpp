#include "suite/profile.hpp"

#include "model/error.hpp"

namespace tickproof {

const std::vector<Profile>& profiles() {
    static const std::vector<Profile> all{{.name = "quick", .processes = 6, .effort = 1, .deadline_s = 20},
                                          {.name = "nightly", .processes = 12, .effort = 8, .deadline_s = 60},
                                          {.name = "soak", .processes = 16, .effort = 30, .deadline_s = 120}};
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
