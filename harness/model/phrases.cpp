#include "model/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tickproof {

std::string name_a_few(const std::vector<std::string>& names) {
    constexpr std::ptrdiff_t most = 3;
    const std::ptrdiff_t shown = std::min(std::ssize(names), most);
    return fmt::format(
        "{}{}", fmt::join(names.begin(), names.begin() + shown, ", "),
        shown < std::ssize(names) ? fmt::format(" and {} more", std::ssize(names) - shown) : "");
}

std::string title_of(const Device& device) {
    return fmt::format("{} ({})", device.name, device.platform);
}

}  // namespace tickproof
