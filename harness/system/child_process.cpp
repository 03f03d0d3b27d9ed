#include "system/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/interrupt.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

using namespace std::chrono_literals;

// A process stuck inside a kernel driver ignores even SIGKILL, and must not hold up the run.
constexpr auto patience_after_kill = 5s;

std::vector<std::string> merged_environment(const Environment& overrides) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        if (!overrides.contains(text.substr(0, text.find('=')))) {
            entries.push_back(text);
        }
    }
    for (const auto& [name, value] : overrides) {
        entries.push_back(fmt::format("{}={}", name, value));
    }
    return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

bool await_release(int gate) {
    char byte = 0;
    return read(gate, &byte, 1) == 1;
}

// With a gate, the child waits for a byte from it, and answers with errno if the exec fails. Without one,
// it gets a process group of its own.
pid_t start_child(const Spawn& spawn, std::optional<int> gate = {}) {
    std::vector<std::string> arguments = spawn.arguments;
    std::vector<std::string> environment = merged_environment(spawn.environment);
    const std::vector<char*> argv = pointers_to(arguments);
    const std::vector<char*> envp = pointers_to(environment);
    // Copies above every target, so that placing one cannot close another.
    const int first_free = spawn.descriptors.empty() ? 0 : spawn.descriptors.rbegin()->first + 1;
    std::map<int, Descriptor> copies;
    for (const auto& [target, source] : spawn.descriptors) {
        copies.emplace(target, fcntl(source, F_DUPFD_CLOEXEC, first_free));
    }

    // A launcher may hand SIGCHLD down ignored, and the kernel then discards how a child ended.
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) {
        throw Error("start " + arguments.front(), last_error(), "Free some memory or processes.");
    }
    if (child == 0) {
        if (!gate) {
            setpgid(0, 0);
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (const auto& [target, copy] : copies) {
            dup2(copy.get(), target);
        }
        if (getppid() == parent && (!gate || await_release(*gate))) {
            execvpe(spawn.program.empty() ? argv.front() : spawn.program.c_str(), argv.data(), envp.data());
            const int cause = errno;
            if (gate) {
                send(*gate, &cause, sizeof cause, MSG_NOSIGNAL);
            }
        }
        _exit(127);
    }
    if (!gate) {
        setpgid(child, child);
    }
    return child;
}

Ending ending_of(int status) {
    return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.status = WEXITSTATUS(status)};
}

std::int64_t nanoseconds_of(const timeval& time) {
    return time.tv_sec * second + time.tv_usec * microsecond;
}

std::optional<std::int64_t> cpu_wait_ns_of(pid_t process) {
    std::int64_t run_ns = 0;
    std::int64_t wait_ns = 0;
    std::ifstream file(fmt::format("/proc/{}/schedstat", process));
    return file >> run_ns >> wait_ns ? std::optional(wait_ns) : std::nullopt;
}

}  // namespace

std::string Ending::describe() const {
    return signal != 0 ? fmt::format("died of signal {} ({})", signal, strsignal(signal))
                       : fmt::format("exited with status {}", status);
}

ChildProcess::ChildProcess(const Spawn& spawn) : id_(start_child(spawn)) {}

ChildProcess::~ChildProcess() {
    kill(-id_, SIGKILL);
    wait_for(patience_after_kill);
}

std::optional<Ending> ChildProcess::wait_for(std::chrono::milliseconds patience) {
    const auto limit = std::chrono::steady_clock::now() + patience;
    while (!ending_) {
        int status = 0;
        if (waitpid(id_, &status, WNOHANG) == id_) {
            ending_ = ending_of(status);
        } else if (std::chrono::steady_clock::now() >= limit) {
            break;
        } else {
            std::this_thread::sleep_for(1ms);
        }
    }
    return ending_;
}

HeldChild::HeldChild(const Spawn& spawn) : name_(spawn.arguments.front()) {
    auto [near_end, far_end] = socket_pair("start " + name_);
    gate_ = std::move(near_end);
    // An inherited SIG_IGN would have the kernel throw the child's status away.
    signal(SIGCHLD, SIG_DFL);
    id_ = start_child(spawn, far_end.get());
}

HeldChild::~HeldChild() {
    if (!reaped_ && waitpid(id_, nullptr, WNOHANG) == 0) {
        kill(id_, SIGKILL);
        waitpid(id_, nullptr, 0);
    }
}

std::optional<TimedEnding> HeldChild::run() {
    const std::optional<std::int64_t> earlier_wait_ns = cpu_wait_ns_of(id_);
    TimedEnding timed{.begin_ns = host_now_ns()};
    send(gate_.get(), "", 1, MSG_NOSIGNAL);
    // It is reaped later, because its files in /proc go with it.
    for (siginfo_t unused{}; !interrupted() && waitid(P_PID, id_, &unused, WEXITED | WNOWAIT) != 0;) {
        if (errno != EINTR) {
            throw Error("wait for " + name_, last_error());
        }
    }
    timed.end_ns = host_now_ns();
    if (interrupted()) {
        return std::nullopt;
    }
    if (const std::optional<std::int64_t> wait_ns = cpu_wait_ns_of(id_); wait_ns && earlier_wait_ns) {
        timed.cpu_wait_ns = *wait_ns - *earlier_wait_ns;
    }
    int status = 0;
    rusage usage{};
    reaped_ = wait4(id_, &status, 0, &usage) == id_;
    if (int cause = 0; recv(gate_.get(), &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause) {
        throw Error("start " + name_, std::strerror(cause),
                    "Check that it is an executable file, and that its interpreter exists.");
    }
    timed.ending = ending_of(status);
    timed.user_ns = nanoseconds_of(usage.ru_utime);
    timed.system_ns = nanoseconds_of(usage.ru_stime);
    timed.sleeps = usage.ru_nvcsw;
    timed.preemptions = usage.ru_nivcsw;
    timed.peak_bytes = usage.ru_maxrss * kibibyte;
    return timed;
}

bool program_exists(const std::string& name) {
    if (name.empty() || name.find('/') != std::string::npos) {
        return access(name.c_str(), F_OK) == 0;
    }
    const char* path = std::getenv("PATH");
    std::istringstream folders(path != nullptr ? std::string(path) + ":" : "/bin:/usr/bin");
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (access((std::filesystem::path(folder) / name).c_str(), F_OK) == 0) {
            return true;
        }
    }
    return false;
}

Finished run_to_end(Spawn spawn) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Error("start " + spawn.arguments.front(), last_error(), "Raise the limit on open files.");
    }
    const Descriptor reader(ends[0]);
    Descriptor writer(ends[1]);
    spawn.descriptors[STDOUT_FILENO] = spawn.descriptors[STDERR_FILENO] = writer.get();
    ChildProcess child(spawn);
    writer = Descriptor();

    Finished finished;
    std::array<char, 4096> chunk{};
    for (ssize_t got = 0; (got = read(reader.get(), chunk.data(), chunk.size())) != 0;) {
        if (got > 0) {
            finished.output.append(chunk.data(), static_cast<std::size_t>(got));
        } else if (errno != EINTR) {
            break;
        }
    }
    finished.ending = child.wait_for(patience_after_kill).value_or(Ending{.signal = SIGKILL});
    return finished;
}

}  // namespace tickproof
