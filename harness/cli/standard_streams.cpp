#include "cli/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/terminal.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

struct StandardStream {
    int descriptor;
    int failure = 0;  // errno of the last write that failed
};

StandardStream standard_output{STDOUT_FILENO};
StandardStream standard_error{STDERR_FILENO};

ssize_t write_or_drop(void* cookie, const char* bytes, std::size_t size) {
    auto* stream = static_cast<StandardStream*>(cookie);
    if (!write_all(stream->descriptor, {bytes, size})) {
        stream->failure = errno;
    }
    return static_cast<ssize_t>(size);
}

void replace_stream(FILE*& file, StandardStream& stream) {
    if (FILE* replacement = fopencookie(&stream, "w", {.write = write_or_drop})) {
        std::setvbuf(replacement, nullptr, _IONBF, 0);
        file = replacement;
    }
}

// A handler, unlike SIG_IGN, ends at exec.
void survive_signal(int number) {
    if (std::signal(number, SIG_IGN) != SIG_IGN) {
        std::signal(number, [](int /*signal*/) {});
    }
}

}  // namespace

void protect_standard_streams() {
    // The number of a closed stream would go to the next file opened, and progress lines into the readings.
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY | O_CLOEXEC);
        }
    }
    survive_signal(SIGPIPE);
    survive_signal(SIGXFSZ);
    replace_stream(stdout, standard_output);
    replace_stream(stderr, standard_error);
}

void warn_of_lost_output() {
    // A reader such as `head` closes its pipe on purpose.
    if (standard_output.failure != 0 && standard_output.failure != EPIPE) {
        print_error(std::string("cannot write standard output: ") + std::strerror(standard_output.failure),
                    "Check where it leads. The exit code and the stored files are not affected.");
    }
}

}  // namespace tickproof
