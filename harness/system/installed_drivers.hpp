#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What is on disk, found without loading any of it. Paths that come back are as seen from inside the root.
namespace tickproof {

constexpr std::string_view system_icd_folder = "/etc/OpenCL/vendors";

// Where the dynamic linker would find the library: at the name itself if that is a path, else through
// LD_LIBRARY_PATH, the linker's cache and the system's folders.
std::optional<std::filesystem::path> find_linkable_library(const std::string& name,
                                                           const std::filesystem::path& root = "/");

// The same, and then in the folders where GPU vendors install.
std::optional<std::filesystem::path> find_installed_library(const std::string& name,
                                                            const std::filesystem::path& root = "/");

// In the distribution's own folders alone.
std::optional<std::filesystem::path> find_system_library(const std::string& name,
                                                         const std::filesystem::path& root = "/");

struct IcdFile {
    std::filesystem::path path;
    std::string names;                             // the library, as written
    std::optional<std::filesystem::path> library;  // empty when the linker would not find it
};

// Those in a folder, or the one file.
std::vector<IcdFile> read_icd_files(const std::filesystem::path& place = system_icd_folder,
                                    const std::filesystem::path& root = "/");

// How to give an empty platform its devices, if it is one that offers none until it is asked to.
std::optional<std::string> advise_enabling(const std::string& empty_platform);

}  // namespace tickproof
