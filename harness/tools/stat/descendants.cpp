#include "tools/stat/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// Long enough for a launcher such as mpirun to take its ranks down.
constexpr std::chrono::seconds time_to_tidy_up{1};
// A process stuck inside a driver ignores even SIGKILL.
constexpr std::chrono::seconds time_to_give_up{6};

std::set<pid_t> own_children() {
    std::set<pid_t> children;
    // Without any child, which is usual, the search through every process is spared.
    if (siginfo_t unused{}; waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) {
        return children;
    }
    const std::string self = std::to_string(getpid());
    for (const std::filesystem::path& process : sysfs::entries("/proc")) {
        if (sysfs::field(process / "status", "PPid") == self) {
            children.insert(std::stoi(process.filename()));
        }
    }
    return children;
}

}  // namespace

Descendants::Descendants() : earlier_(own_children()) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Descendants::~Descendants() {
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

std::set<pid_t> Descendants::running() const {
    // A child that ends hands its own children over, so the list is read again after any reaping.
    while (true) {
        std::set<pid_t> children = own_children();
        std::erase_if(children, [&](pid_t child) { return earlier_.contains(child); });
        if (std::erase_if(children, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) == child; }) ==
            0) {
            return children;
        }
    }
}

void Descendants::end_all() const {
    const auto begin = std::chrono::steady_clock::now();
    std::set<pid_t> asked;
    for (std::set<pid_t> left = running(); !left.empty(); left = running()) {
        const auto waited = std::chrono::steady_clock::now() - begin;
        if (waited > time_to_give_up) {
            return;
        }
        for (const pid_t child : left) {
            if (waited > time_to_tidy_up) {
                kill(child, SIGKILL);
            } else if (asked.insert(child).second) {
                kill(child, SIGTERM);
            }
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

}  // namespace tickproof
