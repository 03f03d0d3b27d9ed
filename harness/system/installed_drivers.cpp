#include "system/installed_drivers.hpp"

#include <elf.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>

#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using Paths = std::vector<std::filesystem::path>;

constexpr std::array linker_folders{"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64",
                                    "/usr/lib"};
constexpr std::array vendor_folders{"/usr/local/nvidia/lib64",
                                    "/usr/lib/x86_64-linux-gnu/nvidia/current",
                                    "/run/nvidia/driver/usr/lib/x86_64-linux-gnu",
                                    "/opt/rocm/lib",
                                    "/opt/rocm/opencl/lib",
                                    "/opt/amdgpu-pro/lib/x86_64-linux-gnu",
                                    "/usr/lib/x86_64-linux-gnu/intel-opencl",
                                    "/usr/lib64/intel-opencl",
                                    "/usr/local/lib/intel-opencl",
                                    "/usr/local/lib"};

std::filesystem::path inside(const std::filesystem::path& root, const std::filesystem::path& path) {
    return path.is_absolute() ? root / path.relative_path() : path;
}

// Drivers often come with a 32-bit twin of the same name.
bool is_64_bit_library(const std::filesystem::path& file) {
    std::array<char, EI_NIDENT> identity{};
    std::ifstream(file, std::ios::binary).read(identity.data(), identity.size());
    return std::string_view(identity.data(), SELFMAG) == ELFMAG && identity[EI_CLASS] == ELFCLASS64;
}

std::optional<std::filesystem::path> first_library(const Paths& candidates,
                                                   const std::filesystem::path& root) {
    for (const auto& candidate : candidates) {
        if (is_64_bit_library(inside(root, candidate))) {
            return candidate;
        }
    }
    return std::nullopt;
}

void add_candidates(Paths& candidates, std::span<const char* const> folders, const std::string& name) {
    for (const std::filesystem::path folder : folders) {
        candidates.push_back(folder / name);
    }
}

Paths linker_candidates(const std::string& name, const std::filesystem::path& root) {
    Paths candidates;
    const char* const search_path = std::getenv("LD_LIBRARY_PATH");
    std::istringstream folders(search_path != nullptr ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
        candidates.push_back(std::filesystem::absolute(std::filesystem::path(folder) / name));
    }
    // Every version of the cache keeps its paths as C strings.
    std::ifstream cache(root / "etc/ld.so.cache", std::ios::binary);
    for (std::string entry; std::getline(cache, entry, '\0');) {
        if (entry.starts_with('/') && entry.ends_with("/" + name)) {
            candidates.emplace_back(entry);
        }
    }
    add_candidates(candidates, linker_folders, name);
    return candidates;
}

}  // namespace

std::optional<std::filesystem::path> find_linkable_library(const std::string& name,
                                                           const std::filesystem::path& root) {
    if (name.empty()) {
        return std::nullopt;
    }
    const bool is_path = name.find('/') != std::string::npos;
    return first_library(is_path ? Paths{name} : linker_candidates(name, root), root);
}

std::optional<std::filesystem::path> find_installed_library(const std::string& name,
                                                            const std::filesystem::path& root) {
    Paths candidates = linker_candidates(name, root);
    add_candidates(candidates, vendor_folders, name);
    return first_library(candidates, root);
}

std::optional<std::filesystem::path> find_system_library(const std::string& name,
                                                         const std::filesystem::path& root) {
    Paths candidates;
    add_candidates(candidates, linker_folders, name);
    return first_library(candidates, root);
}

std::vector<IcdFile> read_icd_files(const std::filesystem::path& place, const std::filesystem::path& root) {
    Paths paths{place};
    for (const auto& file : sysfs::entries(inside(root, place))) {
        paths.push_back(place / file.filename());
    }
    std::vector<IcdFile> files;
    for (const auto& path : paths) {
        std::error_code unreadable;
        if (path.extension() == ".icd" && std::filesystem::is_regular_file(inside(root, path), unreadable)) {
            const std::string names = sysfs::text(inside(root, path)).value_or("");
            files.push_back({path, names, find_linkable_library(names, root)});
        }
    }
    return files;
}

std::optional<std::string> advise_enabling(const std::string& empty_platform) {
    if (empty_platform != "rusticl") {
        return std::nullopt;
    }
    return "rusticl offers only the drivers that a variable names: `export RUSTICL_ENABLE=radeonsi` for an "
           "AMD "
           "GPU, `iris` for an Intel one, or `llvmpipe` for the CPU.";
}

}  // namespace tickproof
