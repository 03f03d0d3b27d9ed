#include "suite/declared_metrics.hpp"

#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <cmath>

namespace tickproof {
namespace {

// A rule with a `*` stands for one rule for each finding that it matches. Its label may repeat the `*`.
std::vector<MetricRule> spelt_out(const MetricRule& rule, const Findings& findings) {
    const std::size_t star = rule.id.find('*');
    if (star == std::string::npos) {
        return {rule};
    }
    const std::string tail = rule.id.substr(star + 1);
    std::vector<MetricRule> rules;
    for (const Finding& finding : findings) {
        const std::string& id = finding.id;
        if (id.size() >= rule.id.size() && id.starts_with(rule.id.substr(0, star)) && id.ends_with(tail)) {
            MetricRule& match = rules.emplace_back(rule);
            match.id = id;
            boost::replace_first(match.label, "*", id.substr(star, id.size() - star - tail.size()));
        }
    }
    return rules;
}

Metric metric_from(const std::string& suite, const MetricRule& rule, const Findings& findings) {
    Metric metric{.rule = rule};
    for (std::string* id : {&metric.rule.id, &metric.rule.host_twin, &metric.rule.part_of}) {
        *id = id->empty() ? "" : fmt::format("{}/{}", suite, *id);
    }
    const auto finding = std::ranges::find(findings, rule.id, &Finding::id);
    if (finding != findings.end() && finding->value) {
        metric.unit = finding->unit;
        metric.work = finding->work;
        std::ranges::copy_if(finding->per_process, std::back_inserter(metric.values),
                             [](double value) { return std::isfinite(value); });
    }
    return metric;
}

}  // namespace

Metrics declared_metrics(const Suite& suite, const Findings& findings) {
    Metrics metrics;
    for (const MetricRule& declared : suite.metrics) {
        std::ranges::transform(
            spelt_out(declared, findings), std::back_inserter(metrics),
            [&](const MetricRule& rule) { return metric_from(suite.name, rule, findings); });
    }
    return metrics;
}

}  // namespace tickproof
