// From what sampling saw of a function to its time, and the reasons not to trust it.
#pragma once

#include "judge/events/corrected_time.hpp"
#include "model/finding.hpp"
#include "tools/python/observations.hpp"

namespace tickproof::python {

struct Reason {
    std::string id;
    Grade grade = Grade::limited;
    std::string text;  // with the remedy
};

struct FunctionTime {
    std::optional<Estimate> time_ns;  // empty when it launches nothing
    std::optional<double> raw_ns;
    double bias_ns = 0;
    double call_ns = 0;
    std::optional<double> in_stream_ns;
    std::vector<double> samples_ns;  // each less the bias
    int discarded = 0;
    TimingMethod timer = TimingMethod::gated;
    Grade grade = Grade::trusted;
    std::vector<Reason> reasons;
    std::vector<std::string> unchecked;
};

FunctionTime judge_function(const ObservedFunction& function, const Observations& seen, const Device& device,
                            const Calibration& calibration, double precision);

// Empty where a time is not above zero.
std::optional<TimeRatio> judge_ratio(const ObservedFunction& above, const ObservedFunction& below);

// Sampling asks these as it goes. The first is the host's time for a call that no load delayed.
double prompt_call_ns(const ObservedFunction& function);
bool could_narrow(const ObservedFunction& function, const Calibration& calibration, double precision);
bool works_elsewhere(const ObservedFunction& function, const Device& device);

}  // namespace tickproof::python
