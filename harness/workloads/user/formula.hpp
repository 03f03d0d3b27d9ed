#pragma once

#include "system/toml_file.hpp"
#include "workloads/user/elements.hpp"

namespace tickproof::user {

// A number, or a formula of the size, that the type can hold. Throws an Error that names the line.
Number read_number(const Field& field, const ElementType& type, std::int64_t size);

// The same, whole and from 1 to `most`.
std::size_t read_count(const Field& field, std::int64_t size, std::int64_t most);

}  // namespace tickproof::user
