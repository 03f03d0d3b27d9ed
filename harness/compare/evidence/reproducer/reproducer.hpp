#pragma once

// A wrong answer comes with a stand-alone C program that shows it to a vendor. A program is made from the
// stored run, and never holds a user's kernel.

#include <filesystem>

#include "model/finding.hpp"

namespace tickproof {

// Gives each wrong answer among the run's findings its program, where there can be one.
Judgement with_reproducers(Judgement judgement, const Run& run);

// Saves the findings' programs under the folder of their findings.json. Throws Error.
void write_reproducers(const Findings& findings, const std::filesystem::path& folder);

}  // namespace tickproof
