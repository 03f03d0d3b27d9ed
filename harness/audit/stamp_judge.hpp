#pragma once

#include <span>

#include "model/imported.hpp"

namespace tickproof {

// Faults in one file's event stamps, their floors and the wait before the first event.
Findings judge_stamps(std::span<const ImportedEvent> events);

// The durations of the events that have both stamps, by name.
std::vector<ImportedSeries> durations_of(std::span<const ImportedEvent> events);

}  // namespace tickproof
