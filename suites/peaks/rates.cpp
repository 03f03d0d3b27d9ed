#include <cmath>

#include "peaks.hpp"

namespace tickproof::suites::peaks {
namespace {

// Seven values and their columns, a row start, and one element each of x and y.
constexpr double csr_bytes_a_row = 7 * 8 + 3 * 4;

}  // namespace

double work_of(const Job& job, int variant) {
    const auto size = static_cast<double>(job.timing.variants.at(variant).size);
    if (job.workload == "read_rate") {
        return std::exp2(job.lists.at("total").at(variant));
    }
    if (job.workload == "arithmetic_rate") {
        return 2 * static_cast<double>(job.number("multiply_adds")) * job.lists.at("items").at(variant);
    }
    if (job.workload == "product_rate") {
        return 2 * size * size * size;
    }
    return job.workload == "csr_rate" ? size * csr_bytes_a_row : size;
}

double rate_by(Channel channel, const Reading& reading, int variant) {
    const std::vector<double> times_ns = reading.values(channel, variant);
    // The bus and host memory are shared with the whole server, whose traffic only ever slows a transfer.
    return work_of(*reading.job, variant) /
           (reading.job->workload == "transfer" ? minimum(times_ns) : median(times_ns));
}

double rate_of(const Readings& readings, const Reading& reading, int variant) {
    return rate_by(readings.best_channel(), reading, variant);
}

TimedParts parts_by_work(const Reading& reading) {
    TimedParts parts;
    for (int variant = 0; variant <= reading.last_variant(); ++variant) {
        const auto footprints = reading.job->lists.find("footprint");
        parts.push_back({.name = std::to_string(variant),
                         .words = variant == peak_variant || footprints == reading.job->lists.end()
                                      ? "at its peak"
                                      : show_bytes(std::exp2(footprints->second.at(variant))),
                         .size = work_of(*reading.job, variant),
                         .times_ns = reading.values(Channel::host, variant)});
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
