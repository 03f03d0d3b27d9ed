#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

// For tables: the name of the column that plays each role, such as "start".
using ColumnRoles = std::map<std::string, std::string>;

// Both tell the kind of file by its content, and throw Error, with the line and the cause, for one that is
// broken, ambiguous or past a limit. `path` names the text in messages.
ImportedFile import_file(const std::filesystem::path& path, const ColumnRoles& columns = {});
ImportedFile import_text(std::string_view text, const std::string& path, const ColumnRoles& columns = {});

}  // namespace tickproof
