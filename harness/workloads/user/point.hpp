#pragma once

// The axes of a workload file, and the points that they span.

#include <optional>
#include <string>
#include <vector>

#include "system/toml_file.hpp"

namespace tickproof::user {

// One value of each axis.
struct Point {
    std::vector<std::string> axes;
    std::vector<std::string> values;

    std::optional<std::string> value_of(std::string_view axis) const;

    // "1024/tile=16"
    std::string id() const;

    // For a message: "at size 1024, tile 16". Empty without axes.
    std::string place() const;

    // With each axis's value in place of its {name}. Other braces stay, but in a sweep those around a name
    // are a mistake.
    std::string fill(const Field& field) const;

    // Whether it has an axis other than the size.
    bool is_swept() const { return axes.size() > (value_of("size") ? 1U : 0U); }
};

// Of `sizes` and `[axes]`, with the last axis changing fastest. Throws an Error that names the line.
std::vector<Point> read_points(const Field& top);

}  // namespace tickproof::user
