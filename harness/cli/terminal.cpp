#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <vector>

#include "cli/comparison_summary.hpp"
#include "cli/screen.hpp"
#include "model/units.hpp"
#include "runner/terminal_modes.hpp"

namespace tickproof {
namespace {

// One finding for each kind of fault, then the key findings.
std::vector<const Finding*> worth_printing(const Findings& findings) {
    std::vector<const Finding*> chosen;
    std::set<std::pair<Fault, bool>> faults;  // with whether it fails
    for (const Finding& finding : findings) {
        if (finding.fault ? faults.emplace(*finding.fault, finding.fails()).second : finding.key) {
            chosen.push_back(&finding);
        }
    }
    std::ranges::stable_sort(chosen, {}, [](const Finding* finding) {
        return finding->fault                         ? 0
               : finding->verdict == Grade::untrusted ? 1
               : finding->verdict == Grade::limited   ? 2
                                                      : 3;
    });
    return chosen;
}

// A table of verdicts is left to the findings that follow, which say the same.
const Figure* short_lead_table(const Findings& findings) {
    constexpr std::size_t most_rows = 6;
    for (const Finding& finding : findings) {
        for (const Figure& figure : finding.figures) {
            const Table* table = std::get_if<Table>(&figure.body);
            if (figure.lead && table != nullptr && table->tones.empty() && table->sheet.rows.empty() &&
                table->rows.size() <= most_rows) {
                return &figure;
            }
        }
    }
    return nullptr;
}

// The digest, or else the table that the page opens with: on a narrow screen, its title alone.
void add_overview(Lines& lines, const Judgement& judgement, const Screen& screen) {
    if (!judgement.digest.rows.empty()) {
        add_table(lines, judgement.digest, screen);
    } else if (const Figure* figure = short_lead_table(judgement.findings)) {
        add_wrapped(lines, "  ", figure->title, screen.columns);
        Lines rows;
        add_table(rows, std::get<Table>(figure->body), screen);
        if (std::ranges::all_of(
                rows, [&](const std::string& row) { return characters_in(row) <= screen.columns; })) {
            lines.insert(lines.end(), rows.begin(), rows.end());
        }
        lines.emplace_back();
    }
}

// Limited only because the readings were too few or too noisy.
bool is_undecided(const Finding& finding) {
    const auto decided = finding.details.find("decided");
    return finding.verdict == Grade::limited && decided != finding.details.end() &&
           decided->second == Detail(false);
}

std::string grade_label(const Finding& finding, const Screen& screen) {
    if (finding.fault) {
        return margin_label(finding.fails() ? "fault"
                            : finding.known ? "known fault"
                                            : "waived fault",
                            finding.fails() ? Tone::bad : Tone::fair, screen);
    }
    if (is_undecided(finding)) {
        return margin_label("undecided", Tone::unknown, screen);
    }
    constexpr std::array words{"trusted", "limited", "untrusted", "not measured"};
    constexpr std::array tones{Tone::good, Tone::fair, Tone::bad, Tone::unknown};
    const auto index = static_cast<std::size_t>(finding.verdict);
    return margin_label(words.at(index), tones.at(index), screen);
}

}  // namespace

void print_error(std::string_view message, std::string_view remedy) {
    const Screen screen{.colour = takes_colour(STDERR_FILENO)};
    fmt::print(stderr, "{} {}\n", coloured("tickproof:", Tone::bad, screen), printable(message));
    if (!remedy.empty()) {
        fmt::print(stderr, "{}\n", printable(remedy));
    }
}

void print_verdict_line(Result result, const std::string& headline) {
    Lines lines;
    add_wrapped(lines, banner(result, screen_size()), headline, std::string::npos);
    print_lines(lines);
}

void print_summary(const Judgement& judgement) {
    const Screen screen = screen_size();
    if (!judgement.changes.empty()) {
        print_lines(comparison_summary(judgement, screen));
        return;
    }
    Lines lines = opening_lines(judgement, screen);
    add_overview(lines, judgement, screen);
    // Such a table is the answer, so it is printed whole and takes no room from the findings.
    const std::size_t before_sheets = lines.size();
    for (const Figure* figure : figures_with_sheets(judgement.findings)) {
        add_table(lines, std::get<Table>(figure->body), screen);
        lines.emplace_back();
    }
    const std::size_t room = screen.rows + lines.size() - before_sheets;
    for (const Finding* finding : worth_printing(judgement.findings)) {
        Lines entry;
        const std::string kind = finding->fault ? fmt::format("({}) ", name_of(*finding->fault)) : "";
        const bool named = finding->summary.find(finding->subject) != std::string::npos;
        const bool told = finding->fault && judgement.headline.ends_with(finding->summary);
        const std::string remedy = !finding->waiver.empty() ? "Waived: " + finding->waiver
                                   : finding->fault || finding->details.contains("cause") ? finding->remedy
                                                                                          : "";
        add_remedy(entry, grade_label(*finding, screen),
                   kind + (told ? "" : (named ? "" : finding->subject + ": ") + finding->summary), remedy,
                   screen.columns);
        if (finding->fault || lines.size() + entry.size() + closing_rows <= room) {
            lines.insert(lines.end(), entry.begin(), entry.end());
        }
    }
    if (lines.back().empty()) {
        lines.pop_back();
    }
    const auto with = [&](Grade verdict) {
        return std::ranges::count_if(judgement.findings, [&](const Finding& finding) {
            return !finding.fault && finding.verdict == verdict;
        });
    };
    const auto undecided = std::ranges::count_if(judgement.findings, is_undecided);
    const auto faults = std::ranges::count_if(
        judgement.findings, [](const Finding& finding) { return finding.fault.has_value(); });
    fmt::print("{}\n\n{}: {} trusted, {} limited, {}{} untrusted, {}{} not measured.\n",
               fmt::join(lines, "\n"), show_count(std::ssize(judgement.findings), "finding"),
               with(Grade::trusted), with(Grade::limited) - undecided,
               undecided > 0 ? fmt::format("{} undecided, ", undecided) : "", with(Grade::untrusted),
               faults > 0 ? show_count(faults, "fault") + ", " : "", with(Grade::not_measured));
}

}  // namespace tickproof
