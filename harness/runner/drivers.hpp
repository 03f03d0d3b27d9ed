#pragma once

#include <optional>
#include <string>

#include "system/child_process.hpp"
#include "system/files.hpp"

namespace tickproof {

// Which drivers the workers load: all that the system offers for an API, or only the one named with --driver.
class Drivers {
public:
    // `driver` is an .icd file, a library's path or name, a folder that holds one driver, or empty.
    // `variables` join the environment. With neither `driver` nor `api`, it is the default API. Throws Error.
    explicit Drivers(const std::string& driver, Environment variables = {}, std::string api = {});

    const Environment& environment() const { return environment_; }
    const std::string& requested_library() const { return requested_library_; }
    const std::string& api() const { return api_; }

private:
    void put_release_first(const std::filesystem::path& library);

    std::string requested_library_;
    std::string api_;
    std::optional<ScratchFolder> links_;
    std::optional<ScratchFolder> vendors_;
    std::optional<ScratchFolder> cache_;
    Environment environment_;
};

// The API that --driver means without --api. A driver that is not there is for Drivers to report.
std::string api_of_driver(const std::string& driver);

}  // namespace tickproof
