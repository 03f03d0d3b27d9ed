#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace tickproof {

// An interpreter that has matplotlib and Jinja2. Throws Error, with the remedy, when there is none.
std::string find_report_python();

// Draws report.html and figures/ beside each findings file. Python takes a second or more to load, which it
// does from construction on, while the caller may still be judging. It must not meet a measurement.
class ReportDrawing {
public:
    explicit ReportDrawing(std::vector<std::filesystem::path> findings);

    // Says that the files are written, and waits for the pages. Throws Error.
    void finish();

private:
    std::future<void> drawn_;
    Descriptor gate_;  // closed first, because drawn_ waits for Python, which waits for this
};

// For a file that is written already. Throws Error.
void draw_report(const std::filesystem::path& findings);

}  // namespace tickproof
