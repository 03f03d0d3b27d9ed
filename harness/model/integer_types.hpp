#pragma once

#include <array>

namespace tickproof {

// The order in which an integer built-in is checked, and of its series "cases_by_type/NAME" and
// "wrong_by_type/NAME".
constexpr std::array integer_types{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};

}  // namespace tickproof
