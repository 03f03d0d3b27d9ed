#include "cli/publish.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "compare/evidence/evidence.hpp"
#include "runs/findings_file.hpp"
#include "system/files.hpp"

namespace tickproof {

Publisher::Publisher(std::filesystem::path folder, OutputOptions options)
    : folder_(std::move(folder)), options_(std::move(options)) {
    if (!options_.no_report) {
        drawing_.emplace(std::vector{folder_ / "findings.json"});
    }
}

std::filesystem::path Publisher::write(Judgement& judgement) {
    if (!try_to_write(print_error_line, [&] { write_verdict(judgement, folder_); })) {
        return {};
    }
    const bool drawn = drawing_ && try_to_write(print_error_line, [&] { drawing_->finish(); });
    return folder_ / (drawn ? "report.html" : "findings.json");
}

void print_location(const std::filesystem::path& file) {
    if (present(file)) {
        fmt::print("{}: {}\n", file.extension() == ".html" ? "Report" : "Findings", printable(file.string()));
    }
}

int exit_code_of(Result result) {
    constexpr std::array exit_codes{0, 1, 3};
    return exit_codes.at(static_cast<std::size_t>(result));
}

int Publisher::publish(Judgement judgement) {
    const std::filesystem::path written = write(judgement);
    if (options_.json) {
        fmt::print("{}", findings_text(judgement));
    } else if (options_.quiet) {
        print_verdict_line(judgement.result, judgement.headline);
    } else {
        print_summary(judgement);
        print_location(written);
    }
    return exit_code_of(judgement.result);
}

int publish(Judgement judgement, const std::filesystem::path& folder, const OutputOptions& options) {
    return Publisher(folder, options).publish(std::move(judgement));
}

}  // namespace tickproof
