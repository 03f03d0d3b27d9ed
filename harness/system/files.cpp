#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {

namespace fs = std::filesystem;

Descriptor::~Descriptor() {
    if (valid()) {
        close(number_);
    }
}

std::string last_error() {
    return std::strerror(errno);
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    return true;
}

std::array<Descriptor, 2> socket_pair(const std::string& operation) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw Error(operation, last_error(), "Raise the limit on open files.");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void send_all(int socket, const void* data, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) {
            return;
        }
        done += sent < 0 ? 0 : static_cast<std::size_t>(sent);
    }
}

bool present(const fs::path& path) {
    std::error_code forbidden;
    return fs::exists(path, forbidden);
}

std::string read_file(const fs::path& path, std::uintmax_t limit_bytes) {
    const std::string operation = "read " + path.string();
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(path, failure);
    if (failure) {
        throw Error(operation, failure.message(), "Check the path.");
    }
    if (size > limit_bytes) {
        throw Error(operation,
                    fmt::format("it holds {}, and the limit is {}", show_bytes(static_cast<double>(size)),
                                show_bytes(static_cast<double>(limit_bytes))),
                    "Check that it is the right file.");
    }
    std::string content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size))) {
        throw Error(operation, last_error(), "Check the file's permissions.");
    }
    return content;
}

void replace_file(const fs::path& path, std::string_view content) {
    // Not the process id, which machines that share a folder may have in common.
    const fs::path partial = fmt::format("{}.{:08x}.part", path.string(), std::random_device()());
    const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file.valid() || !write_all(file.get(), content) || fsync(file.get()) != 0 ||
        rename(partial.c_str(), path.c_str()) != 0) {
        const std::string cause = last_error();
        unlink(partial.c_str());
        throw Error("write " + path.string(), cause,
                    "Free some space, or choose another folder that you may write to.");
    }
}

ScratchFolder::ScratchFolder() {
    std::error_code ignored;
    std::string pattern = fs::absolute(fs::temp_directory_path(ignored) / "tickproof-XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr) {
        throw Error("create " + pattern, last_error(), "Set TMPDIR to a writable folder.");
    }
    path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

bool try_to_write(const Log& log, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Error& error) {
        log(error.in_full());
    } catch (const std::exception& failure) {
        log(failure.what());
    }
    return false;
}

void replace_or_remove(const std::filesystem::path& path, std::string_view content) {
    try {
        replace_file(path, content);
    } catch (const Error&) {
        std::error_code forbidden;
        std::filesystem::remove(path, forbidden);
        replace_file(path, content);  // the old file may have taken the room that the new one needs
    }
}

}  // namespace tickproof
