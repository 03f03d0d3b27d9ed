#include "peaks.hpp"

namespace tickproof::suites::peaks {

// Each run tunes its own settings, so a peak is the best that the driver allows, however it gets there.
std::vector<MetricRule> metrics() {
    const auto rate = [](std::string id, std::string label) {
        return MetricRule{.id = std::move(id),
                          .label = std::move(label),
                          .place = Place::execution,
                          .higher_is_better = true,
                          .by_events = true};
    };
    std::vector<MetricRule> rules{rate("fp64", "the FP64 peak"), rate("int32", "the integer peak"),
                                  rate("product", "the matrix product's rate"),
                                  rate("csr", "the sparse product's rate")};
    rules.back().tolerance = 0.1;  // one process in ten reads several percent low on an H100
    for (MetricRule rule : {rate("bandwidth", "memory bandwidth"), rate("fp32", "the FP32 peak")}) {
        MetricRule twin = rate(rule.id + "/host", rule.label + " by the host clock");
        twin.by_events = false;
        rule.gating = true;
        rule.host_twin = twin.id;
        rules.insert(rules.end(), {rule, twin});
    }
    return rules;
}

}  // namespace tickproof::suites::peaks
