// How fast can this device read, compute and transfer, at best?
#pragma once

#include <array>

#include "suite/suite.hpp"

namespace tickproof::suites::peaks {

struct Arithmetic {
    const char* id;
    const char* type;  // in OpenCL C
    const char* label;
    const char* unit;
};
inline constexpr std::array arithmetics{Arithmetic{"fp32", "float", "FP32", "GFLOP/s"},
                                        Arithmetic{"fp64", "double", "FP64", "GFLOP/s"},
                                        Arithmetic{"int32", "uint", "32-bit integer", "GOP/s"}};

// In the job "bandwidth" and those of the arithmetics, the variant that gives the peak. The others are
// sweeps.
constexpr int peak_variant = 0;

Jobs plan(const Planning& planning);
std::vector<MetricRule> metrics();

// The bytes or operations of one launch.
double work_of(const Job& job, int variant);

// Bytes or operations for each nanosecond, by one timer and by the best.
double rate_by(Channel channel, const Reading& reading, int variant);
double rate_of(const Readings& readings, const Reading& reading, int variant);

// Each part has the bytes or operations as its size.
TimedParts parts_by_work(const Reading& reading);

}  // namespace tickproof::suites::peaks
