#pragma once

#include <cstdint>
#include <string_view>

namespace tickproof::user {

// The value of whole numbers and `size`, joined by + - * / and parentheses. Division rounds as in C.
// Throws std::invalid_argument with a clause on what is wrong.
std::int64_t evaluate(std::string_view formula, std::int64_t size);

}  // namespace tickproof::user
