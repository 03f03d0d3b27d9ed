#include "cli/publish.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "model/error.hpp"
#include "store/findings_file.hpp"
#include "system/files.hpp"
#include "system/report_package.hpp"

namespace tickproof {

std::filesystem::path write_findings(const Judgement& judgement, const std::filesystem::path& folder,
                                     const OutputOptions& options) {
    std::filesystem::path findings = folder / "findings.json";
    replace_file(findings, findings_text(judgement));
    if (!options.no_report) {
        // The verdict needs no Python, so it stands, and keeps its exit code, when the drawing fails.
        try {
            draw_report(findings);
            return folder / "report.html";
        } catch (const Error& error) {
            print_error(error.what(), error.remedy());
        }
    }
    return findings;
}

void print_location(const std::filesystem::path& file) {
    fmt::print("{}: {}\n", file.extension() == ".html" ? "Report" : "Findings", printable(file.string()));
}

int exit_code_of(Result result) {
    constexpr std::array exit_codes{0, 1, 3};
    return exit_codes.at(static_cast<std::size_t>(result));
}

int publish(const Judgement& judgement, const std::filesystem::path& folder, const OutputOptions& options) {
    const std::filesystem::path written = write_findings(judgement, folder, options);
    if (options.json) {
        fmt::print("{}", findings_text(judgement));
    } else {
        print_summary(judgement);
        print_location(written);
    }
    return exit_code_of(judgement.result);
}

}  // namespace tickproof
