#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "model/units.hpp"

namespace tickproof {
namespace {

using Lines = std::vector<std::string>;

struct Screen {
    std::size_t columns = 100;
    std::size_t rows = 24;
};

Screen screen_size() {
    constexpr std::size_t widest_readable = 120;
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 40) {
        return {};
    }
    return {std::min<std::size_t>(size.ws_col, widest_readable),
            std::max<std::size_t>(size.ws_row, Screen{}.rows)};
}

// `label` stands before the first line, and the others are indented as far.
void add_wrapped(Lines& lines, const std::string& label, const std::string& text, std::size_t columns) {
    std::istringstream words(printable(text));
    std::string line = label;
    for (std::string word; words >> word;) {
        if (line.size() > label.size() && line.size() + word.size() >= columns) {
            lines.push_back(std::exchange(line, std::string(label.size(), ' ')));
        }
        line += (line.size() > label.size() ? " " : "") + word;
    }
    lines.push_back(line);
}

std::size_t characters_in(std::string_view utf8) {
    return static_cast<std::size_t>(
        std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

void add_table(Lines& lines, Table table) {
    table.rows.insert(table.rows.begin(), table.columns);
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& row : table.rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths.at(column) = std::max(widths.at(column), characters_in(row[column]));
        }
    }
    for (const auto& row : table.rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("  {:<{}}", printable(row[column]), widths[column]);
        }
        lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

// One finding for each kind of fault, then the key findings.
std::vector<const Finding*> worth_printing(const Findings& findings) {
    std::vector<const Finding*> chosen;
    std::set<Fault> faults;
    for (const Finding& finding : findings) {
        if (finding.fault ? faults.insert(*finding.fault).second : finding.key) {
            chosen.push_back(&finding);
        }
    }
    std::ranges::stable_sort(chosen, {}, [](const Finding* finding) {
        return finding->fault                           ? 0
               : finding->verdict == Verdict::untrusted ? 1
               : finding->verdict == Verdict::limited   ? 2
                                                        : 3;
    });
    return chosen;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string safe(text);
    std::ranges::replace_if(
        safe, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }, ' ');
    return safe;
}

void print_error(std::string_view message, std::string_view remedy) {
    fmt::print(stderr, "tickproof: {}\n", printable(message));
    if (!remedy.empty()) {
        fmt::print(stderr, "{}\n", printable(remedy));
    }
}

void print_summary(const Judgement& judgement) {
    // For the tally, the report's path and the prompt.
    constexpr std::size_t closing_rows = 4;
    constexpr std::array<std::string_view, 3> banners{"PASS  ", "FAIL  ", "INCONCLUSIVE  "};
    const Screen screen = screen_size();

    Lines lines;
    add_wrapped(lines, "", judgement.title, screen.columns);
    for (const std::string& notice : judgement.notices) {
        add_wrapped(lines, "", notice, screen.columns);
    }
    lines.emplace_back();
    add_wrapped(lines, std::string(banners.at(static_cast<std::size_t>(judgement.result))),
                judgement.headline, screen.columns);
    lines.emplace_back();
    if (!judgement.digest.rows.empty()) {
        add_table(lines, judgement.digest);
    }
    for (const Finding* finding : worth_printing(judgement.findings)) {
        Lines entry;
        const std::string label =
            fmt::format("  {:<13}", finding->fault ? name_of(*finding->fault) : name_of(finding->verdict));
        add_wrapped(entry, label, finding->summary + (finding->fault ? " " + finding->remedy : ""),
                    screen.columns);
        if (finding->fault || lines.size() + entry.size() + closing_rows <= screen.rows) {
            lines.insert(lines.end(), entry.begin(), entry.end());
        }
    }
    const auto with = [&](Verdict verdict) {
        return std::ranges::count(judgement.findings, verdict, &Finding::verdict);
    };
    fmt::print("{}\n\n{}: {} trusted, {} limited, {} untrusted, {} not measured.\n", fmt::join(lines, "\n"),
               show_count(std::ssize(judgement.findings), "finding"), with(Verdict::trusted),
               with(Verdict::limited), with(Verdict::untrusted), with(Verdict::not_measured));
}

}  // namespace tickproof
