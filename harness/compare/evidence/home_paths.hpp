#pragma once

#include <string>
#include <vector>

namespace tickproof {

// The text with ~ in place of this user's home folder, of /root, and of any folder .../home/NAME.
std::string without_home(std::string text);

// As shell_line(), with "$HOME" in place of a home folder or of the ~ that stands for one.
std::string shell_line_without_home(const std::vector<std::string>& words);

}  // namespace tickproof
