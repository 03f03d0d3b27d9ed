#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// All that a comparison needs of a run: no raw readings.
struct JudgedRun {
    std::string source;  // the folder or file, as the user named it
    Manifest manifest;
    Judgement judgement;
};

// The runs on one side of a comparison.
using Side = std::vector<JudgedRun>;

}  // namespace tickproof
