#include "runner/worker_link.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <type_traits>

#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

static_assert(std::is_trivially_copyable_v<Sample>);

// What a message starts with.
struct Sizes {
    std::size_t json;
    std::size_t samples;

    std::size_t sample_bytes() const { return samples * sizeof(Sample); }
};

}  // namespace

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

void send_message(int socket, const Message& message) {
    const Sizes sizes{message.json.size(), message.samples.size()};
    send_all(socket, &sizes, sizeof sizes);
    send_all(socket, message.json.data(), sizes.json);
    send_all(socket, message.samples.data(), sizes.sample_bytes());
}

bool MessageReader::receive() {
    std::array<char, 1 << 16> chunk;
    const ssize_t got = ::read(socket_, chunk.data(), chunk.size());
    if (got > 0) {
        received_.append(chunk.data(), static_cast<std::size_t>(got));
    }
    return got > 0 || (got < 0 && errno == EINTR);
}

std::optional<Message> MessageReader::take() {
    Sizes sizes{};
    if (received_.size() < sizeof sizes) {
        return std::nullopt;
    }
    std::memcpy(&sizes, received_.data(), sizeof sizes);
    if (received_.size() != sizeof sizes + sizes.json + sizes.sample_bytes()) {
        return std::nullopt;
    }
    Message message{received_.substr(sizeof sizes, sizes.json), std::vector<Sample>(sizes.samples)};
    received_.copy(reinterpret_cast<char*>(message.samples.data()), sizes.sample_bytes(),
                   sizeof sizes + sizes.json);
    received_.clear();
    return message;
}

}  // namespace tickproof
