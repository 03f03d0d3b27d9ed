#include <cmath>

#include "peaks.hpp"

namespace tickproof::suites::peaks {
namespace {

// Seven values and their columns, a row start, and one element each of x and y.
constexpr double csr_bytes_a_row = 7 * 8 + 3 * 4;

}  // namespace

double work_of(const Job& job, int arm) {
    const auto size = static_cast<double>(job.timing.arms.at(arm).size);
    if (job.workload == "read_rate") {
        return std::exp2(job.lists.at("total").at(arm));
    }
    if (job.workload == "arithmetic_rate") {
        return 2 * static_cast<double>(job.number("multiply_adds")) * job.lists.at("items").at(arm);
    }
    if (job.workload == "product_rate") {
        return 2 * size * size * size;
    }
    return job.workload == "csr_rate" ? size * csr_bytes_a_row : size;
}

double rate_by(Channel channel, const Reading& reading, int arm) {
    const std::vector<double> times_ns = reading.values(channel, arm);
    // The bus and host memory are shared with the whole server, whose traffic only ever slows a transfer.
    return work_of(*reading.job, arm) /
           (reading.job->workload == "transfer" ? minimum(times_ns) : median(times_ns));
}

double rate_of(const Readings& readings, const Reading& reading, int arm) {
    return rate_by(readings.best_channel(), reading, arm);
}

TimedParts parts_by_work(const Reading& reading) {
    TimedParts parts;
    for (int arm = 0; arm <= reading.last_arm(); ++arm) {
        const auto footprints = reading.job->lists.find("footprint");
        parts.push_back({.name = std::to_string(arm),
                         .words = arm == peak_arm || footprints == reading.job->lists.end()
                                      ? "at its peak"
                                      : show_bytes(std::exp2(footprints->second.at(arm))),
                         .size = work_of(*reading.job, arm),
                         .times_ns = reading.values(Channel::host, arm)});
    }
    return parts;
}

double product_intensity(double side) {
    return 2 * side / (3 * sizeof(float));
}

double csr_intensity() {
    return 2 * 7 / csr_bytes_a_row;
}

}  // namespace tickproof::suites::peaks
