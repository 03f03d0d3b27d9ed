#pragma once

#include <filesystem>

namespace tickproof {

// Where the program's own files lie: the report package and the layers.
std::filesystem::path data_folder();

// Throws Error if the file is absent.
std::filesystem::path find_fault_layer();

}  // namespace tickproof
