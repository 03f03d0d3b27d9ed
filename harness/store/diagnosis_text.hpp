#pragma once

#include <string>

#include "model/checkup.hpp"

namespace tickproof {

// What `doctor --json` prints.
std::string diagnosis_text(const Diagnosis& diagnosis);

}  // namespace tickproof
