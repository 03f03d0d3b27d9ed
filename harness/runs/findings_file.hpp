#pragma once

#include <filesystem>
#include <string>

#include "model/finding.hpp"

namespace tickproof {

// The text of findings.json.
std::string findings_text(const Judgement& judgement);

// Reads such a file, without its figures. Throws Error for one that is damaged, foreign or of a newer format.
Judgement load_findings(const std::filesystem::path& path);

}  // namespace tickproof
