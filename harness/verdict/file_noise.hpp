#pragma once

// The noise between other tools' files, each of which is one process.

#include <string>

#include "model/finding.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// "4 more baseline files and 2 more candidate files", or nothing where there are enough.
std::string files_lacking(std::size_t baseline, std::size_t candidate);

// The most files that measured any one benchmark: a side may hold the files of several programs.
std::size_t processes_in(const Side& files);

Finding file_noise_finding(const Side& baseline, const Side& candidate);

}  // namespace tickproof
