#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;

namespace tickproof {

// A file's bytes, unpacked if it is gzipped. Everything throws Error for one that is unreadable or damaged.
class UnpackedFile {
public:
    explicit UnpackedFile(const std::filesystem::path& path);

    // The next mebibyte, or less at the end. Throws Error once the file is known to be over the limit.
    std::string next_part(std::uintmax_t limit_bytes);

    const std::string& path() const { return path_; }

private:
    std::string path_;
    std::uintmax_t stored_bytes_ = 0;
    std::uintmax_t given_bytes_ = 0;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace tickproof
