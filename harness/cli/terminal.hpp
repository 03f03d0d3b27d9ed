#pragma once

#include <string>
#include <string_view>

#include "model/clean_text.hpp"
#include "model/finding.hpp"

namespace tickproof {

void print_error(std::string_view message, std::string_view remedy = {});

// The verdict, with a run's faults and key findings or a comparison's changes, in one screen.
void print_summary(const Judgement& judgement);

}  // namespace tickproof
