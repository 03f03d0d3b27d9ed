#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "model/error.hpp"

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

// Two connected sockets. Throws Error, which names the operation that needed them.
std::array<Descriptor, 2> socket_pair(const std::string& operation);

// Gives up quietly, with no SIGPIPE, if the other end is gone.
void send_all(int socket, const void* data, std::size_t size);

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

// For files that can be made again from the raw readings. Failing to write one must never cost a verdict.

// Takes a line for whoever watches: what is being measured, or what could not be written.
using Log = std::function<void(const std::string&)>;

// Logs a failure, with its remedy, and returns false.
bool try_to_write(const Log& log, const std::function<void()>& write);

// As replace_file, but the old content never stays: no file is better than yesterday's pass. Throws Error.
void replace_or_remove(const std::filesystem::path& path, std::string_view content);

// A line of a file that the user wrote, for messages.
struct FileLine {
    std::string file;
    std::size_t line = 0;

    Error mistake(const std::string& cause, std::string remedy = {}) const {
        return {"use " + file + ":" + std::to_string(line), cause, std::move(remedy)};
    }
};

}  // namespace tickproof
