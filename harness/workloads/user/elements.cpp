#include "workloads/user/elements.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace tickproof::user {
namespace {

template <typename T, typename Generator>
void generate_elements(std::span<char> array, Generator element) {
    for (std::size_t index = 0; index < array.size() / sizeof(T); ++index) {
        const auto value = static_cast<T>(element(index));
        std::memcpy(&array[index * sizeof(T)], &value, sizeof(T));
    }
}

// Inputs are made anew for every trial, so this is a congruential generator: one multiplication an element.
template <typename T>
void fill_randomly(std::span<char> array, std::uint64_t state, double below) {
    generate_elements<T>(array, [&](std::size_t /*index*/) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        // No more bits than the type holds, so that none rounds up to the bound.
        constexpr int bits = std::is_same_v<T, float> ? 24 : 48;
        const auto draw = static_cast<std::int64_t>(state >> (64U - bits));
        return static_cast<double>(draw) / static_cast<double>(std::int64_t{1} << bits) * below;
    });
}

template <typename T>
ElementType element_type(std::string_view name) {
    return {.name = name,
            .bytes = sizeof(T),
            .whole = std::is_integral_v<T>,
            .lowest = std::numeric_limits<T>::lowest(),
            .highest = std::numeric_limits<T>::max(),
            .store =
                [](char* place, Number number) {
                    const auto value = static_cast<T>(number);
                    std::memcpy(place, &value, sizeof value);
                },
            .load = [](const char* place) -> Number {
                T value{};
                std::memcpy(&value, place, sizeof value);
                return value;
            },
            .fill_ramp =
                [](std::span<char> array) { generate_elements<T>(array, [](std::size_t at) { return at; }); },
            .fill_random = fill_randomly<T>};
}

}  // namespace

std::span<const ElementType> element_types() {
    static const std::array types{element_type<std::int8_t>("char"),   element_type<std::uint8_t>("uchar"),
                                  element_type<std::int16_t>("short"), element_type<std::uint16_t>("ushort"),
                                  element_type<std::int32_t>("int"),   element_type<std::uint32_t>("uint"),
                                  element_type<std::int64_t>("long"),  element_type<std::uint64_t>("ulong"),
                                  element_type<float>("float"),        element_type<double>("double")};
    return types;
}

const ElementType* find_element_type(std::string_view name) {
    const auto types = element_types();
    const auto found = std::ranges::find(types, name, &ElementType::name);
    return found == types.end() ? nullptr : &*found;
}

}  // namespace tickproof::user
