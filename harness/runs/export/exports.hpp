// Judgements in other tools' formats. All are pure, and give valid text whatever bytes a judgement holds.
#pragma once

#include <ctime>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "model/finding.hpp"

namespace tickproof {

// By name: host, device. Names come from code, and are lower-case words that the formats do not use
// themselves.
using Labels = std::map<std::string, std::string>;

struct LabelledJudgement {
    Judgement judgement;
    Labels labels;  // what tells it from the others
    std::optional<std::time_t> started;
};

std::string junit_text(std::span<const LabelledJudgement> runs);
std::string csv_text(std::span<const LabelledJudgement> runs);
std::string sheet_text(const Table::Sheet& sheet);
std::string prometheus_text(std::span<const LabelledJudgement> runs);

// Throws Error when no metric is a time or a rate, since an empty file would compare as unchanged.
std::string google_benchmark_text(const LabelledJudgement& run);

// An export replaces its file by renaming, which must not hit a link, a device or what a run is made of.
// Returns the path to replace. Throws Error.
std::filesystem::path export_target(const std::string& out);

}  // namespace tickproof
