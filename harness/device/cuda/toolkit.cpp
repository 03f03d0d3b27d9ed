#include "device/cuda/toolkit.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <cstdlib>

#include "device/cuda/driver.hpp"

namespace tickproof::cuda {

std::vector<std::string> toolkit_folders() {
    std::vector<std::string> folders{""};  // wherever the dynamic linker looks
    for (const char* root :
         std::initializer_list<const char*>{std::getenv("CUDA_HOME"), std::getenv("CONDA_PREFIX"),
                                            std::getenv("VIRTUAL_ENV"), "/usr/local/cuda"}) {
        for (const char* folder :
             {"lib64", "lib", "extras/CUPTI/lib64", "lib/python3*/site-packages/nvidia/*/lib"}) {
            if (root != nullptr) {
                std::ranges::move(matching_paths(fmt::format("{}/{}/", root, folder)),
                                  std::back_inserter(folders));
            }
        }
    }
    return folders;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

std::string find_toolkit_library(const std::string& name) {
    constexpr int oldest_major = 12;
    int driver_version = 0;
    api().cuDriverGetVersion(&driver_version);
    const std::vector<std::string> folders = toolkit_folders();
    for (int major = driver_version / 1000; major >= oldest_major; --major) {
        for (const std::string& folder : folders) {
            if (std::string path = fmt::format("{}lib{}.so.{}", folder, name, major);
                load_failure(path).empty()) {
                return path;
            }
        }
    }
    throw Unsupported(
        fmt::format("no lib{} for this driver was found on LD_LIBRARY_PATH or under CUDA_HOME", name));
}

}  // namespace tickproof::cuda
