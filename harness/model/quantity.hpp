#pragma once

#include <string>
#include <string_view>

namespace tickproof {

// A value in any unit, for sentences: "4.22 µs", "64 MiB", "1.5%", "2,950 GB/s".
std::string show_quantity(double value, std::string_view unit);

}  // namespace tickproof
