#include "runs/report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "model/error.hpp"
#include "system/child_process.hpp"
#include "system/data_folder.hpp"

namespace tickproof {
namespace {

void run_reporter(const std::vector<std::filesystem::path>& findings, const Descriptor& gate) {
    Spawn spawn{
        .arguments = {find_report_python(), "-m", "tickproof_report", "--wait"},
        .environment = {{"PYTHONPATH", data_folder() / "reports"},
                        {"PYTHONSAFEPATH", "1"},
                        // Or root would leave files in an installed package that its removal does not take.
                        {"PYTHONDONTWRITEBYTECODE", "1"}},
        .descriptors = {{STDIN_FILENO, gate.get()}}};
    for (const std::filesystem::path& file : findings) {
        spawn.arguments.push_back(std::filesystem::absolute(file));
    }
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

ReportDrawing::ReportDrawing(std::vector<std::filesystem::path> findings) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Error("draw the report", last_error(), "Raise the limit on open files.");
    }
    gate_ = Descriptor(ends[1]);
    drawn_ = std::async(std::launch::async, run_reporter, std::move(findings), Descriptor(ends[0]));
}

void ReportDrawing::finish() {
    gate_ = Descriptor();
    drawn_.get();
}

void draw_report(const std::filesystem::path& findings) {
    ReportDrawing({findings}).finish();
}

}  // namespace tickproof
