#pragma once

// A host has slow spells that outlast a trial, and they only ever add time. A case that each process visits
// several times, between its other work, has a best visit that repeats far better than any one trial.

#include <functional>
#include <string_view>
#include <vector>

#include "suite/readings.hpp"

namespace tickproof {

// Adds the job once for each visit, as NAME#1, NAME#2 and so on. The best of more visits is faster, so a
// case has the same number of them, of the same length, in every profile.
void add_visits(std::vector<Job>& jobs, const Job& job, int visits);

// For the round after the main one, where two drivers alternate: the case again, in enough further processes
// to tell a change of a few percent in what follows the host's speed.
std::vector<Job> more_pairs(const Readings& readings, std::string_view name);

// The job's name without the number of its visit.
std::string case_name(const Job& job);

// The trials of the case, by process in the order they ran.
std::vector<std::vector<Reading>> visits_by_process(const Readings& readings, std::string_view name);

// Each process's least summary. NaN is left out.
std::vector<double> best_visits(const Readings& readings, std::string_view name,
                                const std::function<double(const Reading&)>& summary);

// Each process's summary of one channel, over all its visits together.
std::vector<double> pooled_visits(const Readings& readings, std::string_view name, Channel channel,
                                  int variant, const std::function<double(std::span<const double>)>& summary);

}  // namespace tickproof
