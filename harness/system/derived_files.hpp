#pragma once

// For files that can be made again from the raw readings. Failing to write one must never cost a verdict.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tickproof {

// Takes a line for whoever watches: what is being measured, or what could not be written.
using Log = std::function<void(const std::string&)>;

// Logs a failure, with its remedy, and returns false.
bool try_to_write(const Log& log, const std::function<void()>& write);

// As replace_file, but the old content never stays: no file is better than yesterday's pass. Throws Error.
void replace_or_remove(const std::filesystem::path& path, std::string_view content);

}  // namespace tickproof
