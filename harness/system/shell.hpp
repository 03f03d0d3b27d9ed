#pragma once

#include <string>
#include <string_view>

// For remedies, which are commands that a user pastes.
namespace tickproof {

// The text as one word that a POSIX shell takes literally.
std::string shell_word(std::string_view text);

// The command, after sudo unless the user is root, whose container may have no sudo.
std::string as_root(std::string_view command);

}  // namespace tickproof
