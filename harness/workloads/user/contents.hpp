#pragma once

// The bytes that a buffer starts with, and the check of those that it ends with.

#include <string>

#include "workloads/user/argument.hpp"

namespace tickproof::user {

// In every type, an unlikely answer: as a float, -8e18, and as a half, -439.5.
constexpr char poison_byte = '\xDE';

// For any content but a reference kernel's.
std::string bytes_of(const Argument& argument, const Content& content, std::uint64_t seed = 0);

// Its `init`, or else poison.
std::string initial_bytes(const Argument& argument, std::uint64_t seed);

// False for an expectation that doing nothing would meet, or that holds no number: it proves nothing.
bool demands_work(const Argument& argument, const std::string& initial, const std::string& expected);

// Throws WrongAnswer unless every element is within the argument's tolerance. `index` counts from 0.
void require_close(const Argument& argument, std::size_t index, const std::string& found,
                   const std::string& expected);

}  // namespace tickproof::user
