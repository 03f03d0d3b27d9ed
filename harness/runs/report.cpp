#include "runs/report.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "model/error.hpp"
#include "system/child_process.hpp"
#include "system/data_folder.hpp"

namespace tickproof {
namespace {

void run_reporter(Descriptor&& given) {
    const Descriptor socket = std::move(given);  // so that it closes when Python ends, or fails to start
    const Spawn spawn{
        .arguments = {find_report_python(), "-m", "tickproof_report", "--wait"},
        .environment = {{"PYTHONPATH", data_folder() / "reports"},
                        {"PYTHONSAFEPATH", "1"},
                        // Or root would leave files in an installed package that its removal does not take.
                        {"PYTHONDONTWRITEBYTECODE", "1"}},
        .descriptors = {{STDIN_FILENO, socket.get()}}};
    if (const Finished drawing = run_to_end(spawn); !drawing.ending.succeeded()) {
        throw Error("draw the report", "Python " + drawing.ending.describe() + ":\n" + drawing.output,
                    "The findings are stored; mend this and use `tickproof report`.");
    }
}

}  // namespace

std::string find_report_python() {
    // The first python3 on PATH is often a private one that cannot see the system's packages.
    std::vector<std::string> candidates{"/usr/bin/python3", "python3"};
    if (const char* chosen = std::getenv("TICKPROOF_PYTHON")) {
        candidates = {chosen};
    }
    const std::string probe =
        "from importlib.util import find_spec as has; raise SystemExit(not (has('matplotlib') and "
        "has('jinja2')))";
    for (const std::string& python : candidates) {
        if (run_to_end({.arguments = {python, "-c", probe}}).ending.succeeded()) {
            return python;
        }
    }
    throw Error("draw reports", "no Python with matplotlib and Jinja2 was found",
                "Run `sudo apt-get install python3-matplotlib python3-jinja2`, or set TICKPROOF_PYTHON to an "
                "interpreter that has them.");
}

Reporter::Reporter() {
    auto [ours, pythons] = socket_pair("draw the report");
    socket_ = std::move(ours);
    ended_ = std::async(std::launch::async, run_reporter, std::move(pythons));
}

void Reporter::await_loaded() const {
    // Python sends nothing. It shuts down its end once it has loaded, and so ends this call.
    char nothing = 0;
    recv(socket_.get(), &nothing, 1, 0);
}

void Reporter::draw(const std::vector<std::filesystem::path>& findings) {
    for (const std::filesystem::path& file : findings) {
        const std::string path = std::filesystem::absolute(file);
        send_all(socket_.get(), path.c_str(), path.size() + 1);  // each ends in a zero byte
    }
    socket_ = Descriptor();
    ended_.get();
}

}  // namespace tickproof
