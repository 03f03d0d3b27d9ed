#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"

namespace tickproof {

using Lines = std::vector<std::string>;

struct Screen {
    std::size_t columns = 100;
    std::size_t rows = 24;
    bool colour = false;
};

// For the tally, the report's path and the prompt.
constexpr std::size_t closing_rows = 4;

Screen screen_size();

// As shown: colour takes no room.
std::size_t characters_in(std::string_view utf8);

// The only sources of colour. They make the text printable first, so a driver or a file cannot add its own.
std::string coloured(std::string_view text, Tone tone, const Screen& screen);
std::string emphasised(std::string_view text, const Screen& screen);

// "PASS  ", to stand before the answer.
std::string banner(Result result, const Screen& screen);

// An indented word, padded to the column in which a summary's sentences begin.
std::string margin_label(std::string_view word, Tone tone, const Screen& screen);

// `label` stands before the first line, and the others are indented as far.
void add_wrapped(Lines& lines, const std::string& label, const std::string& text, std::size_t columns);

// The same for the first line of a remedy. The others are for pasting, and stay as they are.
void add_remedy(Lines& lines, const std::string& label, const std::string& text, const std::string& remedy,
                std::size_t columns);

// A row's tone colours its cell in `toned_column`.
void add_table(Lines& lines, Table table, const Screen& screen, std::size_t toned_column = 0);

void print_lines(const Lines& lines);

// What was judged, the notices and the answer.
Lines opening_lines(const Judgement& judgement, const Screen& screen);

}  // namespace tickproof
