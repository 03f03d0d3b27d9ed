#include "runner/worker_process.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "model/error.hpp"
#include "runner/worker.hpp"
#include "runs/records.hpp"
#include "system/interrupt.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

// Seldom enough not to disturb the measurement.
constexpr int look_every_ms = 250;

constexpr const char* starting = "start a worker";

Descriptor shared_word() {
    Descriptor memory(memfd_create("heartbeat", MFD_CLOEXEC));
    if (!memory.valid() || ftruncate(memory.get(), sizeof(std::uint64_t)) != 0) {
        throw Error(starting, last_error(), "Raise the limit on open files.");
    }
    return memory;
}

}  // namespace

WorkerProcess::WorkerProcess(const Environment& environment)
    : socket_(socket_pair(starting)),
      output_(socket_pair(starting)),
      heartbeat_memory_(shared_word()),
      heartbeat_(heartbeat_memory_.get()),
      replies_(socket_[0].get()),
      // Through /proc, so that workers are the same program even if it is upgraded meanwhile.
      process_({.arguments = {"tickproof", worker_argument},
                .program = "/proc/self/exe",
                .environment = environment,
                .descriptors = {{STDOUT_FILENO, output_[1].get()},
                                {STDERR_FILENO, output_[1].get()},
                                {worker_socket, socket_[1].get()},
                                {worker_heartbeat, heartbeat_memory_.get()}}}) {
    // With our copy closed, the worker's death ends the socket. The output stays open, and is never at its
    // end.
    socket_[1] = Descriptor();
}

void WorkerProcess::stop() const {
    kill(-id(), SIGKILL);
}

void WorkerProcess::collect_output(std::string& output) {
    constexpr std::size_t kept_bytes = 4096;
    std::array<char, 1 << 18> chunk;
    const ssize_t got = recv(output_[0].get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (got > 0) {
        output.append(chunk.data(), std::min(static_cast<std::size_t>(got), kept_bytes - output.size()));
    }
}

Reply WorkerProcess::ask(const WorkerRequest& request, double deadline_s) {
    send_message(socket_[0].get(), {.json = to_line(request)});

    Reply reply;
    std::uint64_t beats = heartbeat_.beats();
    double quiet_s = 0;
    while (quiet_s < deadline_s) {
        std::array<pollfd, 2> waiting{{{socket_[0].get(), POLLIN, 0}, {output_[0].get(), POLLIN, 0}}};
        const std::int64_t before_ns = host_now_ns();
        poll(waiting.data(), waiting.size(), look_every_ms);
        if (interrupted()) {
            throw Interrupted{};
        }
        // Time that the whole machine spent suspended is not the worker's.
        quiet_s += std::min(static_cast<double>(host_now_ns() - before_ns) / 1e9, 2e-3 * look_every_ms);
        reply.longest_silence_s = std::max(reply.longest_silence_s, quiet_s);
        collect_output(reply.output);
        if (waiting[0].revents != 0 && !replies_.receive()) {
            reply.kind = Reply::Kind::died;
            reply.ending = process_.wait_for(std::chrono::seconds(5)).value_or(Ending{.signal = SIGKILL});
            return reply;
        }
        if (std::optional<Message> answer = replies_.take()) {
            reply.answer = std::move(*answer);
            return reply;
        }
        quiet_s = heartbeat_.beats() == beats ? quiet_s : 0;
        beats = heartbeat_.beats();
    }
    reply.kind = Reply::Kind::silent;
    return reply;
}

}  // namespace tickproof
