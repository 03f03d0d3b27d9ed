#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tickproof {

// The three known names that take the fewest edits to reach, whatever their letter case.
std::vector<std::string> nearest_names(std::string_view typed, const std::vector<std::string>& known);

// A remedy that offers them.
std::string did_you_mean(const std::string& typed, const std::vector<std::string>& known);

}  // namespace tickproof
