#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// For remedies, which are commands that a user pastes.
namespace tickproof {

// The text as one word that a POSIX shell takes literally.
std::string shell_word(std::string_view text);

// The words as a line that a POSIX shell splits into them again.
std::string shell_line(const std::vector<std::string>& words);

// The words of a line in which a shell would find nothing but blanks to interpret; otherwise nothing.
std::optional<std::vector<std::string>> plain_words(const std::string& line);

// The command, after sudo unless the user is root, whose container may have no sudo.
std::string as_root(std::string_view command);

}  // namespace tickproof
