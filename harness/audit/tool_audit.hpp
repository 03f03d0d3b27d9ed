#pragma once

#include <span>

#include "model/imported.hpp"

namespace tickproof {

// Adds the findings and doubts on those of the files that Google Benchmark, nvbench or `perf stat` wrote.
void add_tool_files(std::span<const ImportedFile> files, Judgement& judgement);

}  // namespace tickproof
