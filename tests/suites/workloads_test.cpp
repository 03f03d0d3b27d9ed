#include <gmock/gmock.h>

#include "model/cost.hpp"
#include "runs/judge/judge_run.hpp"
#include "support/simulated_run.hpp"

namespace tickproof::simulation {
namespace {

// A sort whose costs are known. Its kernel starts while the launch call is still running.
struct PlantedSort {
    std::int64_t host_ns_per_key = 10;
    std::int64_t unbooked_ns = 0;
    bool constant_stamps = false;

    static constexpr std::int64_t launch_ns = 20'000;
    static constexpr std::int64_t overlap_ns = 5'000;
    static constexpr std::int64_t kernel_ns = 100'000;
    static constexpr std::int64_t wake_ns = 3'000;
    static constexpr std::int64_t resident_ns = 2'000 + launch_ns - overlap_ns + kernel_ns + wake_ns;

    Trial trial(const Job& job, int process) const {
        Trial made{.process = process};
        std::int64_t now_ns = second;
        const auto spend = [&](std::string_view name, std::int64_t from_ns, std::int64_t more_ns) {
            made.series[std::string(name) + "/begin_ns"].push_back(from_ns);
            made.series[std::string(name) + "/end_ns"].push_back(now_ns += more_ns);
        };
        for (const int variant : {0, 1, 2, 3}) {
            const std::int64_t size = job.timing.variants.at(variant).size;
            spend(run_series(host_form, size), now_ns, size * host_ns_per_key + process);
            for (const std::string form : {"copied", "resident"}) {
                const std::int64_t begin_ns = now_ns;
                spend("transfer", now_ns, form == "copied" ? 100 * size : 2'000);
                made.series[kernel_samples_series].push_back(std::ssize(made.samples));
                made.samples.push_back(kernel_sample(variant, now_ns + 7 * std::ssize(made.samples)));
                spend("launch", now_ns, launch_ns);
                spend("waiting", now_ns, kernel_ns - overlap_ns + wake_ns);
                spend(run_series(form, size), begin_ns, unbooked_ns);
            }
        }
        return made;
    }

    Sample kernel_sample(int variant, std::int64_t begin_ns) const {
        const std::uint64_t queued = 1'800'000'000'000'000'000ULL + begin_ns;
        const std::uint64_t start = queued + launch_ns - overlap_ns;
        return {.variant = variant,
                .host_begin_ns = begin_ns,
                .host_enqueued_ns = begin_ns + launch_ns,
                .host_end_ns = begin_ns + launch_ns - overlap_ns + kernel_ns + wake_ns,
                .stamps = constant_stamps ? Stamps{{0, 0, 0, 0}}
                                          : Stamps{{queued, queued, start, start + kernel_ns}}};
    }

    std::map<std::string, Finding> judged(int processes = 3) const {
        tickproof::Run run{{.complete = true,
                            .plan = {.suites = {"workloads"}},
                            .device = {.memory_bytes = gibibyte, .max_buffer_bytes = gibibyte}}};
        const StampAudit audit;
        Job job =
            find_suite("workloads").plan({1, find_profile("quick"), Readings(run, "workloads", audit)}).at(0);
        job.suite = "workloads";
        run.manifest.jobs = {job};
        for (int process = 0; process < processes; ++process) {
            run.trials.push_back(trial(job, process));
        }
        std::map<std::string, Finding> found;
        for (const Finding& finding : judge_run(run).findings) {
            if (finding.id.starts_with("workloads/")) {
                found[finding.id.substr(finding.id.find('/') + 1)] = finding;
            }
        }
        return found;
    }
};

TEST(Workloads, NameEachFormsBottleneckAndCountOverlapOnce) {
    const auto found = PlantedSort{}.judged();
    const Finding& resident = found.at("sort/resident/bottleneck");
    EXPECT_EQ(resident.verdict, Grade::trusted);
    EXPECT_THAT(resident.summary, testing::HasSubstr("the bottleneck is execution"));
    EXPECT_THAT(found.at("sort/copied/bottleneck").summary, testing::HasSubstr("the bottleneck is transfer"));
    const auto part_ns = [&](const std::string& name) {
        return std::get<double>(resident.details.at(name + "_share")) * PlantedSort::resident_ns;
    };
    EXPECT_NEAR(part_ns("execution"), PlantedSort::kernel_ns, 100);
    EXPECT_NEAR(part_ns("launch"), PlantedSort::launch_ns - PlantedSort::overlap_ns, 100);
    EXPECT_NEAR(part_ns("waiting"), PlantedSort::wake_ns, 100);
    EXPECT_EQ(found.at("sort/coverage").verdict, Grade::trusted);
    EXPECT_NEAR(found.at("sort/coverage").value.value(), 1, 1e-3);
}

TEST(Workloads, TimeThatNoPartMeasuredIsReportedAndNotAbsorbed) {
    const auto found = PlantedSort{.unbooked_ns = PlantedSort::resident_ns / 9}.judged();
    EXPECT_EQ(found.at("sort/coverage").verdict, Grade::limited);
    EXPECT_NEAR(found.at("sort/coverage").value.value(), 0.9, 1e-3);
    EXPECT_EQ(found.at("sort/resident/bottleneck").verdict, Grade::limited);
}

TEST(Workloads, FindTheCrossoverOrThatThereIsNone) {
    const auto found = PlantedSort{}.judged();
    EXPECT_EQ(found.at("sort/resident/crossover").value, 16'384);
    EXPECT_EQ(found.at("sort/resident/crossover").verdict, Grade::trusted);
    EXPECT_EQ(found.at("sort/copied/crossover").value, std::nullopt);
    EXPECT_EQ(found.at("sort/copied/crossover").verdict, Grade::trusted);
    EXPECT_EQ(found.at("wins").value, 1);
    EXPECT_EQ(PlantedSort{.host_ns_per_key = 1}.judged().at("wins").value, 0);
}

TEST(Workloads, UntrustedEventsMergeExecutionWithWaiting) {
    const auto found = PlantedSort{.constant_stamps = true}.judged();
    const Finding& resident = found.at("sort/resident/bottleneck");
    EXPECT_EQ(resident.verdict, Grade::limited);
    EXPECT_THAT(resident.summary, testing::HasSubstr("execution and waiting"));
    EXPECT_FALSE(resident.details.contains("execution_share"));
    EXPECT_NEAR(found.at("sort/coverage").value.value(), 1, 1e-3);
}

TEST(Workloads, OneProcessSettlesNothingAndNoneMeasuresNothing) {
    EXPECT_EQ(PlantedSort{}.judged(1).at("sort/resident/crossover").verdict, Grade::limited);
    const auto found = PlantedSort{}.judged(0);
    EXPECT_EQ(found.size(), PlantedSort{}.judged().size() - 1);  // all but the finding on stamps
    for (const auto& [id, finding] : found) {
        EXPECT_EQ(finding.verdict, Grade::not_measured) << id;
    }
}

}  // namespace
}  // namespace tickproof::simulation
