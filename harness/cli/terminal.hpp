#pragma once

#include <string>
#include <string_view>

#include "model/finding.hpp"

namespace tickproof {

// Replaces control characters, so that text from a driver or a file cannot steer the terminal.
std::string printable(std::string_view text);

void print_error(std::string_view message, std::string_view remedy = {});

// The verdict, with a run's faults and key findings or a comparison's changes, in one screen.
void print_summary(const Judgement& judgement);

}  // namespace tickproof
