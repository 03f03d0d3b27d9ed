#pragma once

#include <filesystem>
#include <string>

namespace tickproof {

// An interpreter that has matplotlib and Jinja2. Throws Error, with the remedy, when there is none.
std::string find_report_python();

// Draws report.html and figures/ beside a findings file. Throws Error.
void draw_report(const std::filesystem::path& findings);

}  // namespace tickproof
