#pragma once

#include <string>
#include <string_view>

#include "model/clean_text.hpp"
#include "model/finding.hpp"

namespace tickproof {

void print_error(std::string_view message, std::string_view remedy = {});

// The same, in the form that a log takes.
inline void print_error_line(const std::string& line) {
    print_error(line);
}

// All that -q prints: the result and the answer, on one line.
void print_verdict_line(Result result, const std::string& headline);

// The verdict, with a run's faults and key findings or a comparison's changes, in one screen.
void print_summary(const Judgement& judgement);

}  // namespace tickproof
