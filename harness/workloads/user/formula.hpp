#pragma once

#include "system/toml_file.hpp"
#include "workloads/user/elements.hpp"
#include "workloads/user/point.hpp"

namespace tickproof::user {

// A number, or a formula of the point's axes, that the type can hold. For a type of whole numbers, division
// rounds as in C. Throws an Error that names the line.
Number read_number(const Field& field, const ElementType& type, const Point& point);

// The same, whole and from 1 to `most`.
std::size_t read_count(const Field& field, const Point& point, std::int64_t most);

}  // namespace tickproof::user
