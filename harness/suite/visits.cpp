#include "suite/visits.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace tickproof {

void add_visits(std::vector<Job>& jobs, const Job& job, int visits) {
    for (int visit = 1; visit <= visits; ++visit) {
        jobs.emplace_back(job).name = fmt::format("{}#{}", job.name, visit);
    }
}

std::vector<Job> more_pairs(const Readings& readings, std::string_view name) {
    // On an H100, twin processes differ by about 5% in a plain event pair's bias and in a batched launch.
    constexpr int enough_pairs = 36;
    std::vector<Job> jobs;
    for (const Job* job : readings.jobs()) {
        if (readings.plan().interleaved && case_name(*job) == name && !job->counting_pass &&
            job->processes < enough_pairs) {
            Job& again = jobs.emplace_back(*job);
            again.processes = enough_pairs - job->processes;
            again.uncounted = true;
        }
    }
    return jobs;
}

std::string case_name(const Job& job) {
    return job.name.substr(0, job.name.find('#'));
}

std::vector<std::vector<Reading>> visits_by_process(const Readings& readings, std::string_view name) {
    std::map<int, std::vector<Reading>> by_number;
    for (const Reading& reading : readings.starting(fmt::format("{}#", name))) {
        by_number[reading.trial->process].push_back(reading);
    }
    std::vector<std::vector<Reading>> processes;
    processes.reserve(by_number.size());
    for (auto& [number, visits] : by_number) {
        processes.push_back(std::move(visits));
    }
    return processes;
}

std::vector<double> best_visits(const Readings& readings, std::string_view name,
                                const std::function<double(const Reading&)>& summary) {
    std::vector<double> bests;
    for (const std::vector<Reading>& visits : visits_by_process(readings, name)) {
        double best = NAN;
        for (const Reading& visit : visits) {
            best = std::fmin(best, summary(visit));
        }
        if (std::isfinite(best)) {
            bests.push_back(best);
        }
    }
    return bests;
}

std::vector<double> pooled_visits(const Readings& readings, std::string_view name, Channel channel,
                                  int variant,
                                  const std::function<double(std::span<const double>)>& summary) {
    std::vector<double> summaries;
    for (const std::vector<Reading>& visits : visits_by_process(readings, name)) {
        std::vector<double> values;
        for (const Reading& visit : visits) {
            const std::vector<double> more = visit.values(channel, variant);
            values.insert(values.end(), more.begin(), more.end());
        }
        if (const double value = summary(values); std::isfinite(value)) {
            summaries.push_back(value);
        }
    }
    return summaries;
}

}  // namespace tickproof
