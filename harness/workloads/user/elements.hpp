#pragma once

// The scalar types of OpenCL C, and arrays of them as bytes.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tickproof::user {

// Wide enough for every 64-bit integer.
using Number = long double;

struct ElementType {
    std::string_view name;
    std::size_t bytes = 0;
    bool whole = false;
    Number lowest = 0;
    Number highest = 0;
    void (*store)(char* place, Number value) = nullptr;
    Number (*load)(const char* place) = nullptr;

    // 0, 1, 2 and so on, wrapping as a cast does.
    void (*fill_ramp)(std::span<char> array) = nullptr;

    // From 0 up to, but not including, `below`.
    void (*fill_random)(std::span<char> array, std::uint64_t seed, double below) = nullptr;
};

std::span<const ElementType> element_types();

// Null for another name.
const ElementType* find_element_type(std::string_view name);

// With the number of lanes: "float4" gives float and 4, and "float" gives 1.
std::pair<const ElementType*, std::size_t> find_vector_type(std::string_view name);

}  // namespace tickproof::user
