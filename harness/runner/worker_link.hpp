#pragma once

// What joins a worker to its parent, apart from standard output, which drivers print to.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/trial.hpp"

namespace tickproof {

// The worker's numbers for its socket and for the memory that holds its heartbeat.
constexpr int worker_socket = 3;
constexpr int worker_heartbeat = 4;

// A counter in shared memory, so that a timing loop can show progress without a system call.
class Heartbeat {
public:
    explicit Heartbeat(int descriptor);
    Heartbeat(const Heartbeat&) = delete;
    Heartbeat& operator=(const Heartbeat&) = delete;
    ~Heartbeat();

    void beat() { count_->store(beats() + 1, std::memory_order_relaxed); }
    std::uint64_t beats() const { return count_->load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t>* count_;
};

// An order or its answer. Samples pass as raw bytes, since both ends are one program and JSON for them would
// take a twentieth of a run.
struct Message {
    std::string json;
    std::vector<Sample> samples;
};

// A failure shows as the other end's death, so it is not reported here.
void send_message(int socket, const Message& message);

// Gathers what arrives on a socket into messages.
class MessageReader {
public:
    explicit MessageReader(int socket) : socket_(socket) {}

    // One read, which may block. False once the other end has closed.
    bool receive();

    // Each message is answered before the next is sent, so at most one is ever waiting.
    std::optional<Message> take();

private:
    int socket_;
    std::string received_;
};

}  // namespace tickproof
