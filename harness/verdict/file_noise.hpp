#pragma once

// The noise between other tools' files, each of which is one process.

#include <string>

#include "model/finding.hpp"
#include "stats/difference.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// From here on the files' own scatter is believed, however small.
constexpr std::size_t enough_files = 5;

// From the logarithms of one value a file. Where the files are few, or allow no more, it rests on the most by
// which processes were seen to differ. `chance` is that of a false alarm.
Difference difference_of_files(Values before, Values after, bool on_gpu, double chance);

// "4 more baseline files and 2 more candidate files", or nothing where there are enough.
std::string files_lacking(std::size_t baseline, std::size_t candidate);

// The most files that measured any one benchmark: a side may hold the files of several programs.
std::size_t processes_in(const Side& files);

Finding file_noise_finding(const Side& baseline, const Side& candidate);

}  // namespace tickproof
