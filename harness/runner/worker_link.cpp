#include "runner/worker_link.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {

Heartbeat::Heartbeat(int descriptor)
    : count_(static_cast<decltype(count_)>(
          mmap(nullptr, sizeof *count_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0))) {
    if (count_ == MAP_FAILED) {
        throw Error("share memory with a worker", last_error(), "Only tickproof itself starts workers.");
    }
}

Heartbeat::~Heartbeat() {
    munmap(count_, sizeof *count_);
}

bool LineReader::receive() {
    std::array<char, 1 << 16> chunk;
    const ssize_t got = ::read(descriptor_, chunk.data(), chunk.size());
    if (got > 0) {
        received_.append(chunk.data(), static_cast<std::size_t>(got));
    }
    return got > 0 || (got < 0 && errno == EINTR);
}

std::optional<std::string> LineReader::take_line() {
    return received_.ends_with('\n') ? std::optional(std::exchange(received_, {})) : std::nullopt;
}

}  // namespace tickproof
