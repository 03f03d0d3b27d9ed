// Libraries that come with CUDA's toolkit, conda or pip, and not with the driver.
#pragma once

#include <string>
#include <vector>

namespace tickproof::cuda {

// Where they are looked for, each with its closing slash. The empty one stands for the linker's own path.
std::vector<std::string> toolkit_folders();

// The name or path of a libNAME.so that loads, and is no newer than the driver. Throws Unsupported.
std::string find_toolkit_library(const std::string& name);

// The paths that match a shell pattern.
std::vector<std::string> matching_paths(const std::string& pattern);

}  // namespace tickproof::cuda
