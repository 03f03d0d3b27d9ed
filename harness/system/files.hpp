#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace tickproof {

// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int get() const { return number_; }
    bool valid() const { return number_ >= 0; }

private:
    int number_;
};

// The text of errno.
std::string last_error();

// False, with errno set, when not all of it could be written.
bool write_all(int descriptor, std::string_view bytes);

// False too for a path that may not be looked at.
bool present(const std::filesystem::path& path);

// Throws Error for a file that is unreadable, not a plain file, or larger than the limit.
std::string read_file(const std::filesystem::path& path, std::uintmax_t limit_bytes);

// Readers see the old content or the new, never a part. Throws Error.
void replace_file(const std::filesystem::path& path, std::string_view content);

// A new private folder under the temporary directory, removed with all in it.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace tickproof
