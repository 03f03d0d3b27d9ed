#include "cli/publish.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "model/error.hpp"
#include "store/findings_file.hpp"
#include "system/files.hpp"
#include "system/report_package.hpp"

namespace tickproof {

int publish(const Judgement& judgement, const std::filesystem::path& folder, const OutputOptions& options) {
    const std::filesystem::path findings = folder / "findings.json";
    const std::string document = findings_text(judgement);
    replace_file(findings, document);

    bool drawn = false;
    if (!options.no_report) {
        // The verdict needs no Python, so it stands, and keeps its exit code, when the drawing fails.
        try {
            draw_report(findings);
            drawn = true;
        } catch (const Error& error) {
            print_error(error.what(), error.remedy());
        }
    }
    if (options.json) {
        fmt::print("{}", document);
    } else {
        print_summary(judgement);
        fmt::print("{}: {}\n", drawn ? "Report" : "Findings",
                   printable((drawn ? folder / "report.html" : findings).string()));
    }
    constexpr std::array exit_codes{0, 1, 3};
    return exit_codes.at(static_cast<std::size_t>(judgement.result));
}

}  // namespace tickproof
