// How long does the user's own kernel take, and can that be trusted?

#include <utility>

#include "size_findings.hpp"
#include "suite/series.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::user {
namespace {

// What the suite reports. The star stands for a size, or for a case such as "1024/warm".
namespace kinds {
const FindingKind warm{"*/warm/corrected", "ns", "your kernel's time at size *",
                       MetricRule{.place = Place::execution, .gating = true}};
const FindingKind cold{"*/cold/corrected", "ns", "your kernel's cold time at size *",
                       MetricRule{.place = Place::execution, .tolerance = 0.1}};
const FindingKind raw{"*/raw", "ns", "your kernel's time before correction (*)"};
const FindingKind warmup{"*/warmup", "launches", "your kernel's warm-up (*)"};
const FindingKind counters{"*/counters", "events", "the counts of a launch of your kernel (*)"};
const FindingKind bias{"bias", "ns", "the timer's bias"};
const FindingKind any_time{"time", "", "your kernel's time"};  // only when none was measured
}  // namespace kinds

std::string case_name(int size, const char* cache) {
    return fmt::format("{}/{}", size, cache);
}

Jobs plan(const Job& described, const Profile& profile) {
    // Starting a process costs more than its trials, and five give an interval of 1.24 standard deviations.
    const int processes = profile.effort == 1 ? 5 : profile.processes;
    // Microseconds on any device, so no process is spent on calibration.
    Jobs jobs{{.name = bias_job,
               .workload = workload::Chain{.own_clock = true},
               .timing = {.variants = {{.size = 256}, {.size = 1024}, {.size = 4096}},
                          .warmup_blocks = 5,
                          .blocks = 50 * profile.effort},
               .processes = processes,
               .uncounted = true}};
    auto user = described.workload.as<workload::UserKernel>();
    for (const int size : user.sizes) {
        Job job = described;
        job.processes = processes;
        // Alone, or the counts would include the reference's launches.
        job.name = case_name(size, "counted");
        job.timing = {.variants = {{.size = size}},
                      .warmup_blocks = 1,
                      .blocks = 200 * profile.effort,
                      .budget_ns = 2 * millisecond * profile.effort};
        jobs.push_back(job);

        job.name = case_name(size, "warm");
        job.uncounted = true;
        job.timing = {.variants = {{.size = size}, {.kind = VariantKind::reference}},
                      .blocks = 400 * profile.effort,
                      .min_blocks = 3 * fewest_runs_to_classify / 2,
                      .budget_ns = 20 * millisecond * profile.effort};
        jobs.push_back(job);

        job.name = case_name(size, "cold");
        user.cold = true;  // it stays uncounted, since the flush would swamp any count
        job.workload = user;
        job.timing = {.variants = {{.size = size}},
                      .warmup_blocks = 1,
                      .blocks = 20 * profile.effort,
                      .min_blocks = 4,
                      .budget_ns = 8 * millisecond * profile.effort};
        jobs.push_back(job);
    }
    return jobs;
}

Finding bias_finding(const Readings& readings, const Biases& biases) {
    std::vector<double> values;
    for (const auto& [process, bias_ns] : biases) {
        values.push_back(bias_ns);
    }
    if (values.empty()) {
        return kinds::bias.not_measured(readings.why_missing(bias_job));
    }
    Finding finding = kinds::bias.estimated(estimate(values));
    finding.summary = fmt::format(
        "{} time adds {} to a short launch. This corrects the times that have no reference launches beside "
        "them, such as cold ones.",
        readings.events_trusted() ? "Event" : "Host", show_estimate(estimate(values)));
    return finding;
}

// The findings and figures of a sweep, gathered size by size.
class Sweep {
public:
    Sweep(const Readings& readings, std::string kernel)
        : readings_(readings), kernel_(std::move(kernel)), biases_(learn_biases(readings)) {}

    void add_case(int size, const char* cache, const FindingKind& family) {
        const std::string name = case_name(size, cache);
        const FindingKind corrected = family.named(std::to_string(size));
        const std::optional<Timings> timings = read_timings(readings_, name, biases_);
        if (!timings) {
            findings_.push_back(corrected.not_measured(readings_.why_missing(name)));
            return;
        }
        const auto user = timings->trials.front().job->workload.as<workload::UserKernel>();
        const bool warm = !user.cold;
        const std::string subject =
            fmt::format("{} at size {}, {},", kernel_, fmt::group_digits(size), cache);
        Findings found = time_findings(readings_, corrected, kinds::raw.named(name), subject, *timings);
        found.front().key = warm || size == user.sizes.back();
        if (warm) {
            found.push_back(warmup_finding(kinds::warmup.named(name), subject, *timings));
            found.push_back(counters_finding(readings_, kinds::counters.named(name), subject,
                                             case_name(size, "counted")));
            add_launches(size, *timings);
        } else {
            found.front().details["flush_bytes"] = minimum(timings->trials.front().series("flush_bytes"));
        }
        if (timings->corrected) {
            times_.rows.push_back({fmt::format("size {}", fmt::group_digits(size)), cache,
                                   timings->corrected->value, timings->corrected->interval});
        }
        append(findings_, std::move(found));
    }

    Findings conclude() {
        if (launches_.series.empty()) {
            return findings_;
        }
        Finding& lead = findings_.at(lead_);
        lead.headline = claim_ + (lead.verdict == Grade::trusted ? "" : ", with limits");
        if (!times_.rows.empty()) {
            lead.figures.push_back({.name = "user-times",
                                    .title = claim_,
                                    .caption = "The time of a launch less the timer's bias, with its 95% "
                                               "interval. Before a cold launch the caches are emptied.",
                                    .body = times_,
                                    .lead = true});
        }
        lead.figures.push_back(
            {.name = "user-launches",
             .title = fmt::format("{} of {} settle to a steady time", settled_,
                                  show_count(std::ssize(launches_.series), "size")),
             .caption = "Raw time of each warm launch on new buffers, as the median over processes. A "
                        "falling start is a warm-up.",
             .body = SeriesPlot{.x = {.label = "Launch"}, .panels = {launches_}}});
        findings_.push_back(bias_finding(readings_, biases_));
        return findings_;
    }

private:
    // The largest size so far leads the report.
    void add_launches(int size, const Timings& timings) {
        launches_.series.push_back(plot_in_order(fmt::format("size {}", fmt::group_digits(size)),
                                                 median_series(timings.series), true));
        settled_ += timings.shape && timings.shape->discard ? 1 : 0;
        lead_ = findings_.size();
        claim_ = fmt::format("{} takes {} at size {}", kernel_,
                             show_estimate(timings.corrected.value_or(timings.raw)), fmt::group_digits(size));
    }

    const Readings& readings_;
    std::string kernel_;
    Biases biases_;
    Findings findings_;
    Intervals times_{.x = {.label = "Corrected time", .unit = "ns", .log = true}};
    Panel launches_{.y = {.label = "Raw time", .unit = "ns", .log = true}};
    int settled_ = 0;
    std::size_t lead_ = 0;
    std::string claim_;
};

Findings judge(const Readings& readings) {
    const std::vector<const Job*> jobs = readings.jobs();
    if (readings.starting("").empty() || !jobs.back()->workload.is<workload::UserKernel>()) {
        return {kinds::any_time.not_measured("The run has no usable trial of the kernel.")};
    }
    const auto user = jobs.back()->workload.as<workload::UserKernel>();
    Sweep sweep(readings, user.kernel);
    for (const auto& [cache, family] : {std::pair("warm", kinds::warm), std::pair("cold", kinds::cold)}) {
        for (const int size : user.sizes) {
            sweep.add_case(size, cache, family);
        }
    }
    return sweep.conclude();
}

TimedParts parts_of_the_kernel(const Reading& reading) {
    TimedParts parts = timed_parts(reading);
    for (TimedPart& part : parts) {
        part.work = source_checksum(*reading.job);
    }
    return parts;
}

const Registration<Suite> suite{{.name = "user",
                                 .question = "How long does your own kernel take, and can that be trusted?",
                                 .position = 1000,
                                 .plan = [](const Planning& /*planning*/) { return Jobs{}; },
                                 .judge = judge,
                                 .findings = {kinds::warm, kinds::cold, kinds::raw, kinds::warmup,
                                              kinds::counters, kinds::bias, kinds::any_time},
                                 .timed_parts = parts_of_the_kernel,
                                 .not_under_cuda = "a workload file's kernel is OpenCL C",
                                 .opencl_only = true}};

const Registration<FileSuite> file_suite{
    {.name = "user",
     .plan = plan,
     .suspicion = "Your kernel or its workload file may be at fault, rather than the driver: check lengths, "
                  "indices, loops and the tolerance, for instance under Oclgrind, and try another device."}};

}  // namespace
}  // namespace tickproof::suites::user
