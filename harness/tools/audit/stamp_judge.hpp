#pragma once

#include <span>

#include "model/imported.hpp"

namespace tickproof {

// Faults in one file's event stamps, their floors and the wait before the first event.
// `step_ns` is what the last written digit of START and END is worth.
Findings judge_stamps(std::span<const ImportedEvent> events, double step_ns);

// The durations of the events that have both stamps, by name.
std::vector<ImportedSeries> durations_of(std::span<const ImportedEvent> events);

}  // namespace tickproof
