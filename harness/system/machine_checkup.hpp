#pragma once

#include <filesystem>

#include "model/checkup.hpp"

namespace tickproof {

// The machine's facts, the settings that blur timings, and GPU device files that the user may not open.
Checkup check_machine(const std::filesystem::path& root = "/");

}  // namespace tickproof
