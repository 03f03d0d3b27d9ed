#include <algorithm>
#include <cmath>

#include "peaks.hpp"

namespace tickproof::suites::peaks {

double work_of(const Job& job, int variant) {
    const workload::Demand demand = demand_of(job, variant);
    const bool computes =
        job.workload.is<workload::ArithmeticRate>() || job.workload.is<workload::ProductRate>();
    return computes ? demand.operations : demand.bytes;
}

double rate_by(Channel channel, const Reading& reading, int variant) {
    const std::vector<double> times_ns = reading.values(channel, variant);
    // The bus and host memory are shared with the whole server, whose traffic only ever slows a transfer.
    return work_of(*reading.job, variant) /
           (reading.job->workload.is<workload::Transfer>() ? minimum(times_ns) : median(times_ns));
}

Series roof(const Arithmetic& arithmetic, double peak, double bandwidth, double least_intensity,
            double most_intensity) {
    Series series{.name = fmt::format("{} roof", arithmetic.label),
                  .x = {least_intensity, std::clamp(peak / bandwidth, least_intensity, most_intensity),
                        most_intensity}};
    for (const double intensity : series.x) {
        series.y.push_back(std::min(peak, intensity * bandwidth));
    }
    return series;
}

TimedParts parts_by_work(const Reading& reading) {
    const std::vector<int> footprints = reading.job->workload.as<workload::ReadRate>().footprint;
    TimedParts parts;
    for (int variant = 0; variant <= reading.last_variant(); ++variant) {
        parts.push_back({.name = std::to_string(variant),
                         .words = variant == peak_variant || footprints.empty()
                                      ? "at its peak"
                                      : show_bytes(std::exp2(footprints.at(variant))),
                         .size = work_of(*reading.job, variant),
                         .times_ns = reading.values(Channel::host, variant)});
    }
    return parts;
}

}  // namespace tickproof::suites::peaks
