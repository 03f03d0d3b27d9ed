#pragma once

#include <filesystem>
#include <string>

namespace tickproof::user {

// What NumPy's .npy file says of the array that follows.
struct NpyHeader {
    std::string dtype;          // "<f4"
    bool column_major = false;  // and of more than one dimension
    std::size_t elements = 1;
    std::size_t bytes = 0;  // before the first element
};

// Throws Error for any other file.
NpyHeader read_npy_header(const std::filesystem::path& path);

}  // namespace tickproof::user
