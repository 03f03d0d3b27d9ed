#include "model/quantity.hpp"

#include <fmt/format.h>

#include "model/units.hpp"

namespace tickproof {

std::string show_quantity(double value, std::string_view unit) {
    if (unit == "ns") {
        return show_time(value);
    }
    if (unit == "B") {
        return show_bytes(value);
    }
    if (unit == "ratio" || unit == "×") {
        return show_number(value);
    }
    return fmt::format("{}{}{}", show_number(value), unit.empty() || unit == "%" ? "" : " ", unit);
}

}  // namespace tickproof
