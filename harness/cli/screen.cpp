#include "cli/screen.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "model/clean_text.hpp"
#include "runner/terminal_modes.hpp"

namespace tickproof {

Screen screen_size() {
    constexpr std::size_t widest_readable = 120;
    const bool colour = takes_colour(STDOUT_FILENO);
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 40) {
        return {.colour = colour};
    }
    return {std::min<std::size_t>(size.ws_col, widest_readable),
            std::max<std::size_t>(size.ws_row, Screen{}.rows), colour};
}

void add_wrapped(Lines& lines, const std::string& label, const std::string& text, std::size_t columns) {
    std::istringstream words(printable(text));
    std::string line = label;
    const std::size_t indent = characters_in(label);
    for (std::string word; words >> word;) {
        if (characters_in(line) > indent && characters_in(line) + characters_in(word) >= columns) {
            lines.push_back(std::exchange(line, std::string(indent, ' ')));
        }
        line += (characters_in(line) > indent ? " " : "") + word;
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
        lines.push_back(std::string(characters_in(label) + 2, ' ') + line);
    }
}

std::size_t characters_in(std::string_view utf8) {
    std::size_t characters = 0;
    bool in_colour_code = false;
    for (const unsigned char byte : utf8) {
        if (in_colour_code || byte == '\033') {
            in_colour_code = byte != 'm';
        } else if ((byte & 0xC0U) != 0x80U) {
            ++characters;
        }
    }
    return characters;
}

std::string coloured(std::string_view text, Tone tone, const Screen& screen) {
    if (!screen.colour || tone == Tone::plain || tone == Tone::unknown) {
        return printable(text);
    }
    using enum fmt::terminal_color;
    return fmt::format(fg(tone == Tone::good  ? green
                          : tone == Tone::bad ? red
                                              : yellow),
                       "{}", printable(text));
}

std::string emphasised(std::string_view text, const Screen& screen) {
    return screen.colour ? fmt::format(fmt::emphasis::bold, "{}", printable(text)) : printable(text);
}

std::string banner(Result result, const Screen& screen) {
    constexpr std::array words{"PASS", "FAIL", "INCONCLUSIVE"};
    constexpr std::array tones{Tone::good, Tone::bad, Tone::fair};
    const auto index = static_cast<std::size_t>(result);
    return coloured(words.at(index), tones.at(index), screen) + "  ";
}

std::string margin_label(std::string_view word, Tone tone, const Screen& screen) {
    constexpr std::size_t width = 13;
    return "  " + coloured(word, tone, screen) +
           std::string(width - std::min(characters_in(word), width - 1), ' ');
}

void add_table(Lines& lines, Table table, const Screen& screen, std::size_t toned_column) {
    table.rows.insert(table.rows.begin(), table.columns);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        for (std::size_t column = 0; column < table.rows[row].size(); ++column) {
            std::string& cell = table.rows[row][column];
            const bool toned = column == toned_column && row > 0 && row <= table.tones.size();
            cell = row == 0 ? emphasised(cell, screen)
                            : coloured(cell, toned ? table.tones[row - 1] : Tone::plain, screen);
        }
    }
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& row : table.rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths.at(column) = std::max(widths.at(column), characters_in(row[column]));
        }
    }
    for (const auto& row : table.rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += "  " + row[column] + std::string(widths[column] - characters_in(row[column]), ' ');
        }
        std::ranges::replace(line, '\n', ' ');
        lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

void print_lines(const Lines& lines) {
    fmt::print("{}\n", fmt::join(lines, "\n"));
}

Lines opening_lines(const Judgement& judgement, const Screen& screen) {
    Lines lines;
    add_wrapped(lines, "", judgement.title, screen.columns);
    for (const std::string& notice : judgement.notices) {
        add_wrapped(lines, "", notice, screen.columns);
    }
    lines.emplace_back();
    add_wrapped(lines, banner(judgement.result, screen), judgement.headline, screen.columns);
    lines.emplace_back();
    return lines;
}

}  // namespace tickproof
