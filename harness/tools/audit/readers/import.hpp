#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "model/imported.hpp"

namespace tickproof {

// For tables: the name of the column that plays each role, such as "start".
using ColumnRoles = std::map<std::string, std::string>;

// Tells the kind of file by its content. Throws Error, with the line and the cause, for one that is broken,
// ambiguous or past a limit.
ImportedFile import_file(const std::filesystem::path& path, const ColumnRoles& columns = {});

}  // namespace tickproof
