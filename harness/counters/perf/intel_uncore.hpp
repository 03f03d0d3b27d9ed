#pragma once

// Intel's names for uncore events, in lower case. libpfm4 4.13 has them only up to Cascade Lake.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "counters/perf/cpu_model.hpp"

namespace tickproof {

// The family of boxes that a name belongs to: "uncore_imc" for "unc_m_cas_count.rd".
std::optional<std::string> intel_uncore_family(const std::string& name);

// Of the most used events of Ice Lake and Sapphire Rapids. A colon may stand for the dot.
std::optional<std::uint64_t> intel_uncore_config(std::string name, const CpuModel& cpu);

std::vector<std::string> intel_uncore_names();

}  // namespace tickproof
