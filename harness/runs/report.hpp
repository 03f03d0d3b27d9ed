#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace tickproof {

// An interpreter that has matplotlib and Jinja2. Throws Error, with the remedy, when there is none.
std::string find_report_python();

// The Python process that draws reports. It takes a second or more to load, which it does from construction
// on, beside the caller's own work.
class Reporter {
public:
    Reporter();

    // After this it sleeps, and so cannot disturb a measurement. A failure to load is left to draw().
    void await_loaded() const;

    // Draws report.html and figures/ beside each findings file, once. Throws Error.
    void draw(const std::vector<std::filesystem::path>& findings);

private:
    std::future<void> ended_;
    Descriptor socket_;  // closed first, because ended_ waits for Python, which waits for this
};

}  // namespace tickproof
