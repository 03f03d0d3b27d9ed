#pragma once

// What joins a worker to its parent, apart from standard output, which drivers print to.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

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

// Gathers what arrives on a descriptor into lines.
class LineReader {
public:
    explicit LineReader(int descriptor) : descriptor_(descriptor) {}

    // One read, which may block. False once the other end has closed.
    bool receive();

    // Each message is answered before the next is sent, so at most one line is ever waiting.
    std::optional<std::string> take_line();

private:
    int descriptor_;
    std::string received_;
};

}  // namespace tickproof
