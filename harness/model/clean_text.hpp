#pragma once

#include <string>
#include <string_view>

namespace tickproof {

// Each byte that is not part of valid UTF-8 becomes U+FFFD.
std::string valid_utf8(std::string_view bytes);

// So does each character that XML 1.0 forbids: controls other than tabs and line ends, U+FFFE and U+FFFF.
std::string clean_text(std::string_view bytes);

// Valid UTF-8 with a space for each control character but the line feed, so that text from a driver or a file
// cannot steer a terminal.
std::string printable(std::string_view bytes);

}  // namespace tickproof
