#include "cli/screen.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "cli/terminal.hpp"

namespace tickproof {

Screen screen_size() {
    constexpr std::size_t widest_readable = 120;
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 40) {
        return {};
    }
    return {std::min<std::size_t>(size.ws_col, widest_readable),
            std::max<std::size_t>(size.ws_row, Screen{}.rows)};
}

void add_wrapped(Lines& lines, const std::string& label, const std::string& text, std::size_t columns) {
    std::istringstream words(printable(text));
    std::string line = label;
    for (std::string word; words >> word;) {
        if (line.size() > label.size() && characters_in(line) + characters_in(word) >= columns) {
            lines.push_back(std::exchange(line, std::string(label.size(), ' ')));
        }
        line += (line.size() > label.size() ? " " : "") + word;
    }
    lines.push_back(line);
}

void add_remedy(Lines& lines, const std::string& label, const std::string& text, const std::string& remedy,
                std::size_t columns) {
    std::istringstream remedy_lines(printable(remedy));
    std::string line;
    std::getline(remedy_lines, line);
    add_wrapped(lines, label, text + " " + line, columns);
    while (std::getline(remedy_lines, line)) {
        lines.push_back(std::string(label.size() + 2, ' ') + line);
    }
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
        std::ranges::replace(line, '\n', ' ');
        lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

Lines opening_lines(const Judgement& judgement, const Screen& screen) {
    constexpr std::array<std::string_view, 3> banners{"PASS  ", "FAIL  ", "INCONCLUSIVE  "};
    Lines lines;
    add_wrapped(lines, "", judgement.title, screen.columns);
    for (const std::string& notice : judgement.notices) {
        add_wrapped(lines, "", notice, screen.columns);
    }
    lines.emplace_back();
    add_wrapped(lines, std::string(banners.at(static_cast<std::size_t>(judgement.result))),
                judgement.headline, screen.columns);
    lines.emplace_back();
    return lines;
}

}  // namespace tickproof
