#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Readers for the small files of /sys, /proc and /etc. Any of them may be absent or forbidden, so these give
// nothing instead of throwing. Callers join paths to a root, so that a test can supply a whole machine.
namespace tickproof::sysfs {

// The first line, trimmed; nothing if that is empty.
std::optional<std::string> text(const std::filesystem::path& file);

// As much of the file as fits the buffer. It allocates nothing.
std::string_view head(const std::filesystem::path& file, std::span<char> buffer);

// A decimal number, or a hexadecimal one after "0x". It allocates nothing.
std::optional<std::int64_t> number(const std::filesystem::path& file);

// The value of the first line of the form "key : value".
std::optional<std::string> field(const std::filesystem::path& file, std::string_view key,
                                 char separator = ':');

// The paths in a folder, sorted.
std::vector<std::filesystem::path> entries(const std::filesystem::path& folder);

}  // namespace tickproof::sysfs
