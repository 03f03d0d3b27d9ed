#include "system/report_package.hpp"

#include <cstdlib>
#include <vector>

#include "model/error.hpp"
#include "system/child_process.hpp"
#include "system/data_folder.hpp"

namespace tickproof {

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

void draw_report(const std::filesystem::path& findings) {
    const auto package = data_folder() / "reports";
    const Finished drawing = run_to_end(
        {.arguments = {find_report_python(), "-m", "tickproof_report", std::filesystem::absolute(findings)},
         .environment = {{"PYTHONPATH", package},
                         {"PYTHONSAFEPATH", "1"},
                         // Or root would leave files in an installed package that its removal does not take.
                         {"PYTHONDONTWRITEBYTECODE", "1"}}});
    if (!drawing.ending.succeeded()) {
        throw Error("draw the report", "Python " + drawing.ending.describe() + ":\n" + drawing.output,
                    "The findings are stored; mend this and use `tickproof report`.");
    }
}

}  // namespace tickproof
