#pragma once

#include <set>
#include <string>

namespace tickproof {

// The real paths of the shared libraries in this process.
std::set<std::string> mapped_libraries();

// The real path of the library that holds this address; empty if none does.
std::string library_at(const void* address);

// The real path of the library that dlopen would give for this name, if it is mapped already; else empty.
std::string mapped_library(const std::string& name);

// Why the library does not load; empty if it does.
std::string load_failure(const std::string& name);

// In hex; empty when the file cannot be read.
std::string sha256_of_file(const std::string& path);

}  // namespace tickproof
