#pragma once

#include <optional>
#include <string>

#include "model/policy.hpp"

namespace tickproof {

struct Field;

// 5, "5", "5%" and "5 %" are all 5. Throws an Error that names the line.
double read_percent(const Field& field);

// The policy of --policy and --tolerance, as of today in UTC. An empty name means no file, and the percentage
// outranks the file's default. Throws an Error that names the line and the cause.
Policy read_policy(const std::string& file, std::optional<double> tolerance_percent);

}  // namespace tickproof
