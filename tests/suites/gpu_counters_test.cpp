#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "../../suites/counters/counters.hpp"
#include "judge/events/stamp_audit.hpp"

namespace tickproof::suites::counters {
namespace {

struct CardWindow {
    double read_bytes = 0;
    double instructions = 0;
    double window_ns = 0;
};

// A card whose cache holds 16 MiB buffers; `disturb` may change the last window, the largest.
Findings judge_card(const std::function<void(CardWindow&)>& disturb, DeviceKind kind = DeviceKind::gpu) {
    tickproof::Run run{
        .manifest = {
            .device = {.kind = kind, .memory_bytes = 80 * gibibyte, .max_buffer_bytes = 20 * gibibyte}}};
    const StampAudit audit;
    run.manifest.jobs = gpu_jobs({1, find_profile("quick"), Readings(run, "", audit)});
    for (const Job& job : run.manifest.jobs) {
        Trial& trial = run.trials.emplace_back();
        const auto windows = static_cast<int>(job.timing.variants.size()) * job.timing.blocks;
        for (int index = 0; index < windows; ++index) {
            const std::int64_t size = job.timing.variants[index % job.timing.variants.size()].size;
            const auto bytes =
                static_cast<double>(size * job.workload.as<workload::StreamWindows>().launches);
            CardWindow window{(size > 16 * mebibyte ? bytes : 0) + 5e4, 25 * bytes / 512,
                              size > 0 ? bytes / 1500 : 4e6};
            if (index + 1 == windows) {
                disturb(window);
            }
            trial.series["bytes"].push_back(size);
            const auto ns = static_cast<std::int64_t>(window.window_ns);
            for (const auto& [event, value] : {std::pair("gpu-dram-read", window.read_bytes),
                                               std::pair("gpu-instructions", window.instructions)}) {
                trial.counts.push_back({.event = event,
                                        .raw = static_cast<std::int64_t>(value),
                                        .enabled_ns = ns,
                                        .running_ns = ns,
                                        .window = index});
            }
        }
    }
    return gpu_findings(Readings(run, "", audit));
}

Finding card_finding(const Findings& findings, const std::string& id) {
    return *std::ranges::find(findings, id, &Finding::id);
}

TEST(GpuCounterGrades, AHealthyCardIsExactAndShowsItsCache) {
    const Findings findings = judge_card([](CardWindow& /*window*/) {});
    EXPECT_EQ(card_finding(findings, "gpu-dram-read").details.at("grade"), Detail(std::string("exact")));
    EXPECT_EQ(card_finding(findings, "gpu-instructions").details.at("repeats_exactly"), Detail(true));
    EXPECT_EQ(card_finding(findings, "gpu-cache").value, 16 * mebibyte);
    EXPECT_EQ(card_finding(findings, "gpu-dram-write").verdict, Grade::not_measured);
}

TEST(GpuCounterGrades, OneHalvedOrDoubledWindowIsAMiscount) {
    for (const double factor : {0.5, 2.0}) {
        const Findings findings = judge_card([=](CardWindow& window) { window.read_bytes *= factor; });
        EXPECT_EQ(card_finding(findings, "gpu-dram-read").fault, Fault::miscount) << factor;
    }
}

TEST(GpuCounterGrades, AnotherProgramsBurstIsNoFault) {
    const Findings findings = judge_card([](CardWindow& window) {
        window = {3 * window.read_bytes, 3 * window.instructions, 2 * window.window_ns};
    });
    EXPECT_FALSE(card_finding(findings, "gpu-dram-read").fault);
    EXPECT_FALSE(card_finding(findings, "gpu-instructions").fault);
    EXPECT_EQ(card_finding(findings, "gpu-instructions").details.at("repeats_exactly"), Detail(false));
}

TEST(GpuCounterGrades, ACpuDeviceMeasuresNothing) {
    for (const Finding& finding : judge_card({}, DeviceKind::cpu)) {
        EXPECT_EQ(finding.verdict, Grade::not_measured) << finding.id;
    }
}

}  // namespace
}  // namespace tickproof::suites::counters
