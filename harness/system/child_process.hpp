#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

struct Finished {
    Ending ending;
    std::string output;  // standard output and error together
};

Finished run_to_end(Spawn spawn);

}  // namespace tickproof
