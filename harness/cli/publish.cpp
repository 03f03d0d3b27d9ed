#include "cli/publish.hpp"

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "compare/evidence/evidence.hpp"
#include "runs/findings_file.hpp"
#include "system/files.hpp"

namespace tickproof {

Publisher::Publisher(OutputOptions options) : options_(std::move(options)) {
    if (!options_.no_report) {
        reporter_.emplace();
    }
}

void Publisher::await_idle() const {
    if (reporter_) {
        reporter_->await_loaded();
    }
}

std::filesystem::path Publisher::write(Judgement& judgement, const std::filesystem::path& folder) {
    if (!try_to_write(print_error_line, [&] { write_verdict(judgement, folder); })) {
        return {};
    }
    const std::filesystem::path findings = folder / "findings.json";
    const bool drawn = reporter_ && try_to_write(print_error_line, [&] { reporter_->draw({findings}); });
    return drawn ? folder / "report.html" : findings;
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

int Publisher::publish(Judgement judgement, const std::filesystem::path& folder) {
    const std::filesystem::path written = write(judgement, folder);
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
    return Publisher(options).publish(std::move(judgement), folder);
}

}  // namespace tickproof
