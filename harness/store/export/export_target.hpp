#pragma once

#include <filesystem>
#include <string>

namespace tickproof {

// An export replaces its file by renaming, which must not hit a link, a device or what a run is made of.
// Returns the path to replace. Throws Error.
std::filesystem::path export_target(const std::string& out);

}  // namespace tickproof
