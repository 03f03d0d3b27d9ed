#include "workloads/user/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace tickproof::user {
namespace {

// IEEE 754's binary16, which not every compiler has.
class Half {
public:
    static constexpr double largest = 65504;

    Half() = default;
    explicit Half(Number number) {
        const double size = std::abs(static_cast<double>(number));
        const int exponent = std::clamp(std::ilogb(size), least_exponent, 16);
        // The leading bit of a normal number carries into the exponent, as rounding up may too.
        const double code =
            std::nearbyint(std::ldexp(size, 10 - exponent)) + 1024.0 * (exponent - least_exponent);
        bits_ = static_cast<std::uint16_t>(
            (std::signbit(number) ? sign : 0) +
            (std::isnan(size) ? infinity + 512 : std::min<double>(code, infinity)));
    }

    explicit operator Number() const {
        const int code = bits_ % sign;
        const int steps = std::max(code / 1024 - 1, 0);
        const Number size = code > infinity    ? NAN
                            : code == infinity ? INFINITY
                                               : std::ldexp(code - 1024 * steps, least_exponent - 10 + steps);
        return bits_ >= sign ? -size : size;
    }

private:
    static constexpr int least_exponent = -14;
    static constexpr int infinity = 0x7C00;
    static constexpr int sign = 0x8000;
    std::uint16_t bits_ = 0;
};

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
        constexpr int bits = std::is_same_v<T, Half> ? 11 : std::is_same_v<T, float> ? 24 : 48;
        const auto draw = static_cast<std::int64_t>(state >> (64U - bits));
        return static_cast<double>(draw) / static_cast<double>(std::int64_t{1} << bits) * below;
    });
}

template <typename T>
ElementType element_type(std::string_view name, Number lowest, Number highest) {
    return {.name = name,
            .bytes = sizeof(T),
            .whole = std::is_integral_v<T>,
            .lowest = lowest,
            .highest = highest,
            .store =
                [](char* place, Number number) {
                    const auto value = static_cast<T>(number);
                    std::memcpy(place, &value, sizeof value);
                },
            .load = [](const char* place) -> Number {
                T value{};
                std::memcpy(&value, place, sizeof value);
                return static_cast<Number>(value);
            },
            .fill_ramp =
                [](std::span<char> array) { generate_elements<T>(array, [](std::size_t at) { return at; }); },
            .fill_random = fill_randomly<T>};
}

template <typename T>
ElementType element_type(std::string_view name) {
    return element_type<T>(name, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
}

}  // namespace

std::span<const ElementType> element_types() {
    static const std::array types{element_type<std::int8_t>("char"),
                                  element_type<std::uint8_t>("uchar"),
                                  element_type<std::int16_t>("short"),
                                  element_type<std::uint16_t>("ushort"),
                                  element_type<std::int32_t>("int"),
                                  element_type<std::uint32_t>("uint"),
                                  element_type<std::int64_t>("long"),
                                  element_type<std::uint64_t>("ulong"),
                                  element_type<Half>("half", -Half::largest, Half::largest),
                                  element_type<float>("float"),
                                  element_type<double>("double")};
    return types;
}

const ElementType* find_element_type(std::string_view name) {
    const auto types = element_types();
    const auto found = std::ranges::find(types, name, &ElementType::name);
    return found == types.end() ? nullptr : &*found;
}

std::pair<const ElementType*, std::size_t> find_vector_type(std::string_view name) {
    for (const std::size_t lanes : {2, 3, 4, 8, 16}) {
        if (const std::string digits = std::to_string(lanes); name.ends_with(digits)) {
            return {find_element_type(name.substr(0, name.size() - digits.size())), lanes};
        }
    }
    return {find_element_type(name), 1};
}

}  // namespace tickproof::user
