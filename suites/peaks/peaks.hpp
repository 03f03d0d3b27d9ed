// How fast can this device read, compute and transfer, at best?
#pragma once

#include <array>
#include <string>

#include "suite/suite.hpp"

namespace tickproof::suites::peaks {

// What the suite reports. Each run tunes its own settings, so a peak is the best that the driver allows,
// however it gets there.
namespace kinds {

// Its job has its id as a name.
inline FindingKind kernel_rate(const std::string& id, const char* unit, const char* label,
                               MetricRule rule = {}) {
    rule.place = Place::execution;
    rule.higher_is_better = true;
    rule.by_events = true;
    rule.host_twin = id + "/host";
    return {id, unit, label, rule};
}
inline const FindingKind bandwidth = kernel_rate("bandwidth", "GB/s", "memory bandwidth", {.gating = true});
inline const FindingKind fp32 = kernel_rate("fp32", "GFLOP/s", "the FP32 peak", {.gating = true});
inline const FindingKind fp64 = kernel_rate("fp64", "GFLOP/s", "the FP64 peak");
inline const FindingKind int32 = kernel_rate("int32", "GOP/s", "the integer peak");
inline const FindingKind product = kernel_rate("product", "GFLOP/s", "the matrix product's rate");
// On an H100, some processes read a tenth low, and at times most of a run's.
inline const FindingKind csr = kernel_rate("csr", "GB/s", "the sparse product's rate", {.tolerance = 0.3});

// For comparisons, to tell a slower device from a changed timer and to stand in for a broken one.
inline FindingKind by_host(const FindingKind& rate) {
    const MetricRule& rule = *rate.compared;
    return {rule.host_twin, rate.unit, rate.label + " by the host clock",
            MetricRule{.place = rule.place, .higher_is_better = true, .tolerance = rule.tolerance}};
}

// Other machines' traffic on the bus can hide a doubling of a typical transfer, but not of the fastest.
inline FindingKind pinned(const std::string& direction) {
    return {
        "pinned_" + direction, "GB/s", "the best rate of a large pinned " + direction,
        MetricRule{.place = Place::transfer, .higher_is_better = true, .tolerance = 0.4, .by_events = true}};
}

inline const FindingKind roofline{"roofline", "FLOP/B", "the ridge point of the roofline"};
inline const FindingKind cache{"cache", "B", "the largest read that caches speed up"};
inline const FindingKind scaling{"scaling", "work-groups", "the launch size that fills the device"};

}  // namespace kinds

struct Arithmetic {
    const FindingKind& peak;
    const char* type;  // in OpenCL C
    const char* label;
};
inline constexpr std::array arithmetics{Arithmetic{kinds::fp32, "float", "FP32"},
                                        Arithmetic{kinds::fp64, "double", "FP64"},
                                        Arithmetic{kinds::int32, "uint", "32-bit integer"}};

// In the job "bandwidth" and those of the arithmetics, the variant that gives the peak. The others are
// sweeps.
constexpr int peak_variant = 0;

Jobs plan(const Planning& planning);

// Each tries the settings that can give the peak.
Job bandwidth_tuning(const Planning& planning);
Job arithmetic_tuning(const Planning& planning, const Arithmetic& arithmetic);

// The most GFLOP/s that the two peaks allow, between two numbers of operations for each byte.
Series roof(const Arithmetic& arithmetic, double peak, double bandwidth, double least_intensity,
            double most_intensity);

// The bytes or operations of one launch.
double work_of(const Job& job, int variant);

// Bytes or operations for each nanosecond.
double rate_by(Channel channel, const Reading& reading, int variant);

// Each part has the bytes or operations as its size.
TimedParts parts_by_work(const Reading& reading);

}  // namespace tickproof::suites::peaks
