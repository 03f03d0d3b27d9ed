// Do a counter's user and kernel parts make its total?
#include <array>
#include <cmath>

#include "counters.hpp"

namespace tickproof::suites::counters {
namespace {

// One that the PMU divides, and one that the kernel does.
constexpr std::array<std::string_view, 2> scoped_counters{"instructions", "page-faults"};

// The three are read one after another, so their windows differ a little. An ignored scope doubles the sum.
constexpr double good_scope_error = 0.01;
constexpr double broken_scope_error = 0.25;

std::array<std::string, 3> scopes_of(std::string_view counter) {
    return {fmt::format("{}:u", counter), fmt::format("{}:k", counter), std::string(counter)};
}

std::string scope_job(std::string_view counter) {
    return fmt::format("scopes/{}/", counter);
}

// The first of the three that cannot be had, if any.
std::optional<Probe> closed_scope(const Readings& readings, std::string_view counter) {
    for (const std::string& event : scopes_of(counter)) {
        if (Probe probe = probe_of(readings, event); !probe.opened) {
            return probe;
        }
    }
    return std::nullopt;
}

// User plus kernel over the total, by process. Estimates from multiplexed counters prove nothing.
std::map<int, std::vector<double>> scope_ratios(const Readings& readings, std::string_view counter) {
    const auto [user_event, kernel_event, total_event] = scopes_of(counter);
    std::map<int, std::vector<double>> ratios;
    for (const Reading& reading : readings.of(scope_job(counter))) {
        for (int window = 1; window < std::ssize(reading.series("size")); ++window) {
            const auto whole = [&](const std::string& event) {
                const CountTotal total = total_of(reading.trial->counts, event, window);
                return total.value && total.running_share > 1 - good_scope_error ? *total.value : NAN;
            };
            const double ratio = (whole(user_event) + whole(kernel_event)) / whole(total_event);
            if (std::isfinite(ratio)) {
                ratios[reading.trial->process].push_back(ratio);
            }
        }
    }
    return ratios;
}

Finding judge_scope(const Readings& readings, std::string_view counter) {
    const FindingKind kind = kinds::scope.named(std::string(counter));
    if (const std::optional<Probe> closed = closed_scope(readings, counter)) {
        return kind.not_measured(closed->reason, closed->remedy);
    }
    std::vector<double> medians;
    for (const auto& [process, ratios] : scope_ratios(readings, counter)) {
        medians.push_back(median(ratios));
    }
    if (medians.empty()) {
        return kind.not_measured(fmt::format("No window counted {} whole in all three scopes.", counter));
    }
    Finding finding = kind.estimated(estimate(medians));
    finding.summary =
        fmt::format("User and kernel {} add up to {} of the total.", counter, show_percent(*finding.value));
    if (minimum(medians) > 1 + broken_scope_error || maximum(medians) < 1 - broken_scope_error) {
        finding.verdict = Grade::untrusted;
        finding.fault = Fault::miscount;
        finding.remedy = "Do not rely on :u or :k here, because the scope is not honoured.";
    } else if (std::abs(*finding.value - 1) > good_scope_error) {
        finding.verdict = Grade::limited;
        finding.remedy = "Count the scope that you need, instead of subtracting one from another.";
    }
    return finding;
}

}  // namespace

std::vector<std::string> scope_events() {
    std::vector<std::string> events;
    for (const std::string_view counter : scoped_counters) {
        std::ranges::copy(scopes_of(counter), std::back_inserter(events));
    }
    return events;
}

Jobs plan_scopes(const Planning& planning) {
    Jobs jobs;
    for (const std::string_view counter : scoped_counters) {
        if (planning.round == 1 && !closed_scope(planning.readings, counter)) {
            Job& job = jobs.emplace_back(known_work_job(
                scope_job(counter), {.kind = "scopes", .sizes = {1024}}, 3 * planning.profile.effort));
            std::ranges::copy(scopes_of(counter), std::back_inserter(job.events));
        }
    }
    return jobs;
}

Findings judge_scopes(const Readings& readings) {
    Findings findings;
    for (const std::string_view counter : scoped_counters) {
        findings.push_back(judge_scope(readings, counter));
    }
    return findings;
}

}  // namespace tickproof::suites::counters
