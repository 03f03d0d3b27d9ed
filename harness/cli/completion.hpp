#pragma once

// Scripts that complete a command line. They hold every name, so pressing Tab never starts the program.

#include "cli/command_help.hpp"

namespace tickproof {

std::string bash_completion(const CommandHelp& program);
std::string zsh_completion(const CommandHelp& program);

}  // namespace tickproof
