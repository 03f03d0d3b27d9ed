#pragma once

#include "model/imported.hpp"

namespace tickproof {

// Of a file of Google Benchmark or nvbench: its contents, its failed and skipped rows, its tool's warnings,
// and its benchmarks' noise and samples. Ids begin with "benchmarks/"; subjects are left empty.
Findings judge_benchmarks(const ImportedFile& file);

}  // namespace tickproof
