#include "peaks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>

namespace tickproof::suites::peaks {
namespace {

std::vector<double> rates(const Readings& readings, const std::string& job, int variant = peak_variant) {
    return readings.per_process(
        job, [&](const Reading& reading) { return rate_by(readings.best_channel(), reading, variant); });
}

Finding rate_finding(const Readings& readings, const FindingKind& kind, const std::string& job,
                     const std::string& subject, const Finding* peak, const char* peak_name) {
    const std::vector<double> per_process = rates(readings, job);
    if (per_process.empty()) {
        const bool untuned = readings.planned("tune/" + job) && readings.of("tune/" + job).empty();
        return kind.not_measured(readings.why_missing(untuned ? "tune/" + job : job));
    }
    Finding finding = kind.estimated(estimate_positive(per_process));
    constexpr double sure_within = 1.15;
    grade_within(finding, *finding.value / sure_within, *finding.value * sure_within, "");
    const Reading first = readings.of(job).front();
    std::string settings;
    if (const std::vector<int> widths = first.job->workload.as<workload::ReadRate>().width; !widths.empty()) {
        const double width = widths.at(peak_variant);
        const double group = first.series("group").at(peak_variant);
        finding.details = {{"vector_width", width}, {"work_group_size", group}};
        settings = fmt::format(", with vectors of {} in work-groups of {}", width, group);
    }
    std::string share;
    if (peak != nullptr && peak->value) {
        finding.details["share_of_peak"] = *finding.value / *peak->value;
        share = fmt::format(", which is {} of {}", show_percent(*finding.value / *peak->value), peak_name);
    }
    finding.summary = fmt::format("{} {} {}{}{}{}.", subject, show_number(*finding.value), kind.unit,
                                  settings, readings.events_trusted() ? "" : ", by host time", share);
    return finding;
}

Finding host_rate_finding(const Readings& readings, const FindingKind& by_events) {
    const FindingKind kind = kinds::by_host(by_events);
    const std::string& job = by_events.id;
    const std::vector<double> per_process = readings.per_process(
        job, [](const Reading& reading) { return rate_by(Channel::host, reading, peak_variant); });
    if (per_process.empty()) {
        return kind.not_measured(readings.why_missing(job));
    }
    Finding finding = kind.estimated(estimate_positive(per_process));
    finding.summary =
        fmt::format("By host time, the {} peak is {} {}.", job, show_number(*finding.value), kind.unit);
    return finding;
}

// The variants after the peak, against one of their settings.
Series sweep(const Readings& readings, const std::string& job,
             const std::function<double(const Job&, int)>& x_of) {
    Series series{.name = job};
    const Reading first = readings.of(job).front();
    for (int variant = peak_variant + 1; variant <= first.last_variant(); ++variant) {
        const std::vector<double> per_process = rates(readings, job, variant);
        // Three processes give intervals too wide to draw, so the band is their range.
        add_point(series, x_of(*first.job, variant),
                  {median(per_process), {{minimum(per_process), maximum(per_process)}}});
    }
    return series;
}

// Also limits the bandwidth, if its buffer was not eight times the cache.
Finding cache_finding(const Readings& readings, Finding& bandwidth) {
    constexpr double clearly_faster = 1.2;
    constexpr double least_caches = 8;
    if (!bandwidth.value) {
        return kinds::cache.not_measured(bandwidth.summary);
    }
    const auto footprint = [](const Job& job, int variant) {
        return std::exp2(job.workload.as<workload::ReadRate>().footprint.at(variant));
    };
    const Series ladder = sweep(readings, "bandwidth", footprint);
    double cache_bytes = 0;
    for (std::size_t step = 0; step < ladder.x.size(); ++step) {
        cache_bytes = ladder.y[step] > clearly_faster * *bandwidth.value ? ladder.x[step] : cache_bytes;
    }
    const double buffer_bytes = footprint(*readings.of("bandwidth").front().job, peak_variant);
    bandwidth.details["buffer_bytes"] = buffer_bytes;
    // The cache ends before the ladder's next step. On a CPU the ladder sees only one of several caches.
    const auto all_caches =
        static_cast<double>(readings.device().kind == DeviceKind::cpu ? readings.topology().cache_bytes : 0);
    if (buffer_bytes < least_caches * std::max(2 * cache_bytes, all_caches)) {
        bandwidth.verdict = Grade::limited;
        bandwidth.remedy = fmt::format(
            "Its buffer of {} may be under eight times the cache, so memory may be slower than this.",
            show_bytes(buffer_bytes));
    }
    const std::string answer = cache_bytes > 0
                                   ? fmt::format("Caches speed up reads of up to {}, to at most {} GB/s",
                                                 show_bytes(cache_bytes), show_number(maximum(ladder.y)))
                                   : "No size is read clearly faster than memory";
    Finding finding = cache_bytes > 0 ? kinds::cache.finding({.value = cache_bytes, .summary = answer + "."})
                                      : kinds::cache.no_answer(answer + ".");
    finding.figures = {{.name = "peaks-cache-ladder",
                        .title = answer,
                        .caption = "Each step down is the end of a cache. A bandwidth measured left of the "
                                   "last step is not memory's. Bands span the processes.",
                        .body = SeriesPlot{.x = {"Bytes read over and over", "B", true},
                                           .panels = {{.y = {"Read rate", "GB/s", true},
                                                       .series = {ladder},
                                                       .marks = {{*bandwidth.value, "memory"}}}}}}};
    return finding;
}

Finding scaling_finding(const Readings& readings, const Finding& fp32) {
    constexpr double nearly = 0.9;
    if (!fp32.value) {
        return kinds::scaling.not_measured(fp32.summary);
    }
    const Series curve = sweep(readings, "fp32", [](const Job& job, int variant) {
        const auto rate = job.workload.as<workload::ArithmeticRate>();
        return static_cast<double>(rate.items.at(variant)) / rate.group.at(variant);
    });
    const auto units = static_cast<double>(readings.device().compute_units);
    const auto at_units = std::ranges::find(curve.x, units);
    const auto full =
        std::ranges::find_if(curve.y, [&](double rate) { return rate >= nearly * *fp32.value; });
    if (at_units == curve.x.end()) {
        return kinds::scaling.not_measured(
            "The sweep has no launch with one work-group for each compute unit.");
    }
    Finding finding = kinds::scaling.finding();
    const double speed_up = curve.y[at_units - curve.x.begin()] / curve.y.front();
    finding.details["speed_up_over_compute_units"] = speed_up;
    if (full != curve.y.end()) {
        finding.value = curve.x[full - curve.y.begin()];
    }
    const std::string answer =
        fmt::format("90% of the FP32 peak takes {}{}", finding.value ? "" : "over ",
                    show_count(std::llround(finding.value.value_or(curve.x.back())), "work-group"));
    finding.summary = fmt::format("{}; one on each of the {} compute units does {} times the work of one.",
                                  answer, units, show_number(speed_up));
    finding.remedy = "A launch with fewer leaves the device partly idle.";
    finding.figures = {
        {.name = "peaks-scaling",
         .title = answer,
         .caption = "Up to the dashed line each work-group has a compute unit to itself; beyond it they "
                    "share. Bands span the processes.",
         .body = SeriesPlot{.x = {"Work-groups", "", true},
                            .panels = {{.y = {"FP32 rate", "GFLOP/s", true}, .series = {curve}}},
                            .marks = {{units, "compute units"}}}}};
    return finding;
}

Finding roofline_finding(const Readings& readings, const std::map<std::string, Finding>& found) {
    const Finding& bandwidth = found.at(kinds::bandwidth.id);
    const Finding& fp32 = found.at(kinds::fp32.id);
    if (!bandwidth.value || !fp32.value) {
        return kinds::roofline.not_measured((bandwidth.value ? fp32 : bandwidth).summary);
    }
    constexpr double least_intensity = 1.0 / 16;
    constexpr double most_intensity = 2048;
    Panel panel{.y = {"Rate", "GFLOP/s", true}};
    for (const Arithmetic& arithmetic : std::span(arithmetics).first(2)) {
        if (const std::optional<double> peak = found.at(arithmetic.peak.id).value) {
            panel.series.push_back(
                roof(arithmetic, *peak, *bandwidth.value, least_intensity, most_intensity));
        }
    }
    const double csr_intensity = workload::CsrRate::demand(1).intensity();
    if (const std::optional<double> rate = found.at(kinds::csr.id).value) {
        panel.series.push_back({.name = "sparse product (CSR)",
                                .x = {csr_intensity},
                                .y = {*rate * csr_intensity},
                                .joined = false});
    }
    if (const std::optional<double> rate = found.at(kinds::product.id).value) {
        const auto side = static_cast<double>(readings.of("product").front().job->timing.variants.at(0).size);
        panel.series.push_back({.name = fmt::format("tiled product, {} square", side),
                                .x = {workload::ProductRate::demand(side).intensity()},
                                .y = {*rate},
                                .joined = false});
    }
    const double ridge = *fp32.value / *bandwidth.value;
    const std::string answer = fmt::format(
        "The peaks are {} GB/s and {} GFLOP/s, so memory limits FP32 kernels below {} operations a byte",
        show_number(*bandwidth.value), show_number(*fp32.value), show_number(ridge));
    return kinds::roofline.finding(
        {.verdict = std::max(bandwidth.verdict, fp32.verdict),
         .value = ridge,
         .summary = answer + ".",
         .remedy = bandwidth.remedy.empty() ? fp32.remedy : bandwidth.remedy,
         .key = true,
         .figures = {{.name = "peaks-roofline",
                      .title = answer,
                      .caption = "Find your kernel's operations for each byte of memory. The roof above is "
                                 "the best that it can do, unless it fits a cache.",
                      .body = SeriesPlot{.x = {"Operations for each byte", "", true}, .panels = {panel}}}}});
}

Findings judge(const Readings& readings) {
    std::map<std::string, Finding> found;
    const auto add = [&](const FindingKind& kind, const std::string& job, const std::string& subject,
                         const Finding* peak = nullptr, const char* peak_name = "") -> Finding& {
        return found[kind.id] = rate_finding(readings, kind, job, subject, peak, peak_name);
    };
    Finding& bandwidth = add(kinds::bandwidth, "bandwidth", "Memory is read at");
    for (const Arithmetic& arithmetic : arithmetics) {
        add(arithmetic.peak, arithmetic.peak.id, fmt::format("{} multiply-adds reach", arithmetic.label));
    }
    const Finding& fp32 = found.at(kinds::fp32.id);
    add(kinds::pinned("write"), "write", "Pinned memory is sent to the device at");
    add(kinds::pinned("read"), "read", "Pinned memory is filled from the device at");
    add(kinds::product, "product", "The tiled matrix product reaches", &fp32, "the FP32 peak");
    add(kinds::csr, "csr", "The sparse product moves", &bandwidth, "the bandwidth");

    const Finding cache = cache_finding(readings, bandwidth);
    Findings findings{roofline_finding(readings, found), cache, scaling_finding(readings, fp32)};
    for (auto& [id, finding] : found) {
        findings.push_back(std::move(finding));
    }
    for (const FindingKind& kind :
         {kinds::fp32, kinds::fp64, kinds::int32, kinds::bandwidth, kinds::product, kinds::csr}) {
        findings.push_back(host_rate_finding(readings, kind));
    }
    return findings;
}

FindingKinds all_kinds() {
    using namespace kinds;
    FindingKinds all;
    for (const FindingKind& kind : {bandwidth, fp32, fp64, int32, product, csr}) {
        all.insert(all.end(), {kind, by_host(kind)});
    }
    all.insert(all.end(), {pinned("read"), pinned("write"), roofline, cache, scaling});
    return all;
}

Answer peak_answer(const Readings& /*readings*/, const Findings& findings) {
    Answer answer{.question = "What are the device's peaks?"};
    for (const auto& [label, kind] :
         {std::pair("Memory bandwidth", kinds::bandwidth), std::pair("FP32", kinds::fp32),
          std::pair("FP64", kinds::fp64), std::pair("32-bit integer", kinds::int32),
          std::pair("Host to device, pinned", kinds::pinned("write")),
          std::pair("Device to host, pinned", kinds::pinned("read"))}) {
        answer.rows.push_back({label, kind.shown_in(findings)});
    }
    return answer;
}

const Registration<Suite> registration{
    {.name = "peaks",
     .question = "How fast can this device read, compute and transfer, at best?",
     .position = 110,
     .plan = plan,
     .judge = judge,
     .answer = peak_answer,
     .findings = all_kinds(),
     .exemptions = {{"fp32/[1-9]*", "The work of the scaling sweep follows the tuned work-group size."}},
     .timed_parts = parts_by_work}};

}  // namespace
}  // namespace tickproof::suites::peaks
