#pragma once

#include <string>

#include "model/finding.hpp"

namespace tickproof {

// The text of findings.json.
std::string findings_text(const Judgement& judgement);

}  // namespace tickproof
