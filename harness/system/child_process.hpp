#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace tickproof {

using Environment = std::map<std::string, std::string>;

struct Spawn {
    std::vector<std::string> arguments;  // the first is looked up on PATH; no shell is involved
    std::string program;                 // run this instead, under the name of the first argument
    Environment environment;             // on top of this process's own
    std::map<int, int> descriptors;      // the child's number, and ours
};

struct Ending {
    int status = 0;  // 127 when the program could not be started
    int signal = 0;

    bool succeeded() const { return status == 0 && signal == 0; }
    std::string describe() const;  // "exited with status 1", "died of signal 11 (Segmentation fault)"
};

// A program in its own process group. It is killed with this object, and by the kernel if this process dies.
class ChildProcess {
public:
    explicit ChildProcess(const Spawn& spawn);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    pid_t id() const { return id_; }

    // Empty if it is still running after that long.
    std::optional<Ending> wait_for(std::chrono::milliseconds patience);

private:
    pid_t id_;
    std::optional<Ending> ending_;
};

struct TimedEnding {
    Ending ending;
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
    std::int64_t user_ns = 0;  // with the descendants that it waited for
    std::int64_t system_ns = 0;
    std::int64_t sleeps = 0;  // voluntary context switches
    std::int64_t preemptions = 0;
    std::int64_t peak_bytes = 0;              // resident, in its largest process
    std::optional<std::int64_t> cpu_wait_ns;  // in which its first thread could have run, but had no CPU
};

// A child that waits before its exec, so that counters can be put on it. It stays in this process's group,
// where it may use the terminal. It is killed with this object, and by the kernel if this process dies.
class HeldChild {
public:
    explicit HeldChild(const Spawn& spawn);
    HeldChild(const HeldChild&) = delete;
    HeldChild& operator=(const HeldChild&) = delete;
    ~HeldChild();

    pid_t id() const { return id_; }

    // Lets it go, and sleeps until it ends. Empty once interrupted(). Throws Error if the exec failed.
    std::optional<TimedEnding> run();

private:
    std::string name_;
    Descriptor gate_;
    pid_t id_ = 0;
    bool reaped_ = false;
};

// Whether exec would find this name, as a path or on PATH.
bool program_exists(const std::string& name);

struct Finished {
    Ending ending;
    std::string output;  // standard output and error together
};

Finished run_to_end(Spawn spawn);

}  // namespace tickproof
