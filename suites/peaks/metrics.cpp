#include "peaks.hpp"

namespace tickproof::suites::peaks {

// Each run tunes its own settings, so a peak is the best that the driver allows, however it gets there.
std::vector<MetricRule> metrics() {
    std::vector<MetricRule> rules;
    const auto add = [&](const std::string& id, const std::string& label, bool gating, double tolerance = 0) {
        MetricRule by_host{.id = id + "/host",
                           .label = label + " by the host clock",
                           .place = Place::execution,
                           .higher_is_better = true,
                           .tolerance = tolerance};
        MetricRule by_events = by_host;
        by_events.id = id;
        by_events.label = label;
        by_events.gating = gating;
        by_events.by_events = true;
        by_events.host_twin = by_host.id;
        rules.insert(rules.end(), {by_events, by_host});
    };
    add("bandwidth", "memory bandwidth", true);
    add("fp32", "the FP32 peak", true);
    add("fp64", "the FP64 peak", false);
    add("int32", "the integer peak", false);
    add("product", "the matrix product's rate", false);
    // On an H100, some processes read a tenth low, and at times most of a run's.
    add("csr", "the sparse product's rate", false, 0.3);
    // Other machines' traffic on the bus can hide a doubling of a typical transfer, but not of the fastest.
    for (const std::string direction : {"read", "write"}) {
        rules.push_back({.id = "pinned_" + direction,
                         .label = "the best rate of a large pinned " + direction,
                         .place = Place::transfer,
                         .higher_is_better = true,
                         .tolerance = 0.4,
                         .by_events = true});
    }
    return rules;
}

}  // namespace tickproof::suites::peaks
