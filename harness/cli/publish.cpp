#include "cli/publish.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "model/error.hpp"
#include "store/findings_file.hpp"
#include "system/files.hpp"

namespace tickproof {

Publisher::Publisher(std::filesystem::path folder, OutputOptions options)
    : folder_(std::move(folder)), options_(std::move(options)) {
    if (!options_.no_report) {
        drawing_.emplace(std::vector{folder_ / "findings.json"});
    }
}

std::filesystem::path Publisher::write(const Judgement& judgement) {
    std::filesystem::path findings = folder_ / "findings.json";
    replace_file(findings, findings_text(judgement));
    if (drawing_) {
        // The verdict needs no Python, so it stands, and keeps its exit code, when the drawing fails.
        try {
            drawing_->finish();
            return folder_ / "report.html";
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

int Publisher::publish(const Judgement& judgement) {
    const std::filesystem::path written = write(judgement);
    if (options_.json) {
        fmt::print("{}", findings_text(judgement));
    } else {
        print_summary(judgement);
        print_location(written);
    }
    return exit_code_of(judgement.result);
}

int publish(const Judgement& judgement, const std::filesystem::path& folder, const OutputOptions& options) {
    return Publisher(folder, options).publish(judgement);
}

}  // namespace tickproof
