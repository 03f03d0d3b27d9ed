#pragma once

#include <string>
#include <vector>

namespace tickproof {

// One line of what `doctor` found.
struct Observation {
    std::string
        topic;  // "devices", "drivers", "loader", "cuda", "clocks", "counters", "machine" or "reports"
    std::string text;
    std::string remedy;  // every gap has one, and nothing else does

    bool is_gap() const { return !remedy.empty(); }
};

using Checkup = std::vector<Observation>;

struct Diagnosis {
    bool usable = false;  // `run` would find a device
    std::string summary;  // which one, or why none
    Checkup checkup;
};

// What `doctor --json` prints.
std::string diagnosis_text(const Diagnosis& diagnosis);

}  // namespace tickproof
