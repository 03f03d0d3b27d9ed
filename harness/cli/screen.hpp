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
};

// For the tally, the report's path and the prompt.
constexpr std::size_t closing_rows = 4;

Screen screen_size();

std::size_t characters_in(std::string_view utf8);

// `label` stands before the first line, and the others are indented as far.
void add_wrapped(Lines& lines, const std::string& label, const std::string& text, std::size_t columns);

// The same for the first line of a remedy. The others are for pasting, and stay as they are.
void add_remedy(Lines& lines, const std::string& label, const std::string& text, const std::string& remedy,
                std::size_t columns);

void add_table(Lines& lines, Table table);

// What was judged, the notices and the answer.
Lines opening_lines(const Judgement& judgement, const Screen& screen);

}  // namespace tickproof
