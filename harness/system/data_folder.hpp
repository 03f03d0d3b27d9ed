#pragma once

#include <filesystem>

namespace tickproof {

std::filesystem::path own_program();

// Where the program's own files lie: the report package and the layers. That is beside it in a build
// folder, and in the library folder of its prefix once installed, wherever that prefix has been moved.
std::filesystem::path data_folder();

// Throws Error if the file is absent.
std::filesystem::path find_fault_layer();

}  // namespace tickproof
