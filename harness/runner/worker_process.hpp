#pragma once

#include <array>
#include <string>

#include "model/worker_request.hpp"
#include "runner/worker_link.hpp"
#include "system/child_process.hpp"
#include "system/files.hpp"

namespace tickproof {

// Thrown when the user asks the run to stop.
struct Interrupted {};

struct Reply {
    enum class Kind { answered, died, silent };
    Kind kind = Kind::answered;
    Message answer;      // when answered
    Ending ending;       // when it died
    std::string output;  // the start of what it printed meanwhile
    double longest_silence_s = 0;
};

// The parent's handle on one worker. They take turns, so the parent is idle while the worker measures.
class WorkerProcess {
public:
    explicit WorkerProcess(const Environment& environment);

    // Gives up once the worker has shown no progress for `deadline_s`. Throws Interrupted.
    Reply ask(const WorkerRequest& request, double deadline_s);

    // Kills it without waiting, as the destructor then does.
    void stop() const;

    pid_t id() const { return process_.id(); }

private:
    void collect_output(std::string& output);

    std::array<Descriptor, 2> socket_;
    std::array<Descriptor, 2> output_;
    Descriptor heartbeat_memory_;
    Heartbeat heartbeat_;
    MessageReader replies_;
    ChildProcess process_;
};

}  // namespace tickproof
