#pragma once

#include "model/imported.hpp"

namespace tickproof {

// Of a file of `perf stat`: its contents, each event's total, multiplexed and missing counts, their spread
// over intervals and CPUs, and replication. Ids begin with "counters/"; subjects are left empty.
Findings judge_counts(const ImportedFile& file);

}  // namespace tickproof
