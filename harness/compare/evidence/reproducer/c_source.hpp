#pragma once

// Writes a reproducer as C, from the pieces in parts/.

#include <string>
#include <string_view>
#include <vector>

#include "model/run.hpp"

namespace tickproof::reproducer {

// The part of a program that knows one wrong answer.
struct Check {
    std::string claim;              // a sentence on what must hold
    std::vector<std::string> seen;  // what the run recorded; any text
    std::string code;               // defines is_wrong()
    std::string own_calls;          // of the driver, which `code` declares and no other check needs
};

// Of parts/NAME.c.
std::string part(const std::string& name);

// A literal on one line, in printable ASCII. It is safe in a // comment too.
std::string c_string(std::string_view text);

// Defines `source`, a kernel's text.
std::string kernel_definition(std::string_view text);

// The whole file, to be saved as STEM.c.
std::string program_source(const Check& check, const Manifest& manifest, const std::string& stem);

}  // namespace tickproof::reproducer
