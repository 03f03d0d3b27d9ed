#pragma once

// A kernel's source with its headers, so that a run records all that it built.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tickproof::user {

struct Source {
    // The headers that lie beside it stand in place of their #include, so it builds from any folder. Those of
    // -I folders can be a whole library, and leave only a checksum, which keeps a driver's cache from going
    // stale.
    std::string text;
    std::string own_checksum;                             // without its headers
    std::map<std::string, std::string> header_checksums;  // by the name that includes each
};

// `options` may name -I folders. Throws Error.
Source read_source(const std::filesystem::path& path, const std::string& options);

// Makes a compiler's messages name that file, with the next line as this one.
std::string line_directive(std::size_t line, const std::filesystem::path& file);

}  // namespace tickproof::user
