#include "judge/events/floors.hpp"

#include <gtest/gtest.h>

#include "judge/job_kinds.hpp"
#include "model/cost.hpp"
#include "model/units.hpp"
#include "model/workloads.hpp"

namespace tickproof {
namespace {

constexpr std::int64_t launch_ns = 20 * microsecond;
constexpr std::int64_t large = 64 * mebibyte;

struct TimedSize {
    std::int64_t size;
    std::int64_t host_ns;
    std::int64_t event_ns;
};
constexpr TimedSize cheap{4, launch_ns, 2000};

// Three processes, each with eight commands of every size.
tickproof::Run run_of(Job job, const std::vector<TimedSize>& sizes, int trials = 3) {
    job.timing.variants.clear();
    for (const TimedSize& timed : sizes) {
        job.timing.variants.push_back({.size = timed.size});
    }
    tickproof::Run run{{.jobs = {job}}};
    for (int process = 0; process < trials; ++process) {
        Trial& trial = run.trials.emplace_back(Trial{.process = process});
        std::int64_t now_ns = second;
        for (int batch = 0; batch < 8 * std::ssize(sizes); ++batch) {
            const int variant = batch % static_cast<int>(sizes.size());
            const auto start = static_cast<std::uint64_t>(now_ns + 5000);
            trial.samples.push_back(
                {.variant = variant,
                 .batch = batch,
                 .host_begin_ns = now_ns,
                 .host_enqueued_ns = now_ns + 1000,
                 .host_end_ns = now_ns + sizes[variant].host_ns,
                 .stamps = Stamps{{start - 4000, start, start, start + sizes[variant].event_ns}}});
            now_ns = trial.samples.back().host_end_ns + 1000;
        }
    }
    return run;
}

Job transfer_job(const std::string& command, const std::string& memory = "") {
    return {.workload = workload::Transfer{named<workload::TransferCommand>(command).value(),
                                           named<workload::HostMemory>(memory)}};
}

bool under_a_floor(const tickproof::Run& run) {
    const std::vector<std::vector<double>> floors_ns = command_floors(run);
    const Sample& last = run.trials.back().samples.back();
    return static_cast<double>(elapsed(*(*last.stamps)[Stamp::start], *(*last.stamps)[Stamp::end])) <
           floors_ns.back().back();
}

TEST(Floors, OfOneSizeUnderOtherSettingsKeepApart) {
    const Job ladder{.workload = workload::ReadRate{.footprint = {2, 16, 30}}};
    const auto with_last = [&](std::int64_t event_ns) {
        return run_of(
            ladder,
            {cheap, {large, 110 * microsecond, 90 * microsecond}, {large, 2 * millisecond, event_ns}});
    };
    EXPECT_TRUE(under_a_floor(with_last(90 * microsecond)));
    EXPECT_FALSE(under_a_floor(with_last(1980 * microsecond)));
}

TEST(Floors, EveryTransferAndAnyNewKernelHasOne) {
    for (const Job& job :
         {transfer_job("read"), transfer_job("write"), transfer_job("read", "pinned"),
          transfer_job("duplex", "pinned"), transfer_job("copy"), transfer_job("fill"),
          Job{.workload = workload::UserKernel{}}, Job{.workload = workload::Program("not_written_yet")}}) {
        EXPECT_TRUE(under_a_floor(run_of(job, {cheap, {large, 2 * millisecond, 128}}))) << form_of(job);
        EXPECT_FALSE(under_a_floor(run_of(job, {cheap, {large, 2 * millisecond, millisecond}})))
            << form_of(job);
    }
}

TEST(Floors, TheBytesAloneGiveOneToASingleTransfer) {
    EXPECT_TRUE(under_a_floor(run_of(transfer_job("read"), {{large, 2 * millisecond, 128}}, 1)));
    EXPECT_FALSE(under_a_floor(run_of(transfer_job("read"), {{large, 2 * millisecond, 10'000}}, 1)));
}

TEST(Floors, AMapMayTakeNoTime) {
    for (const Job& job : {transfer_job("map"), transfer_job("read", "mapped")}) {
        EXPECT_FALSE(under_a_floor(run_of(job, {cheap, {large, 2 * millisecond, 0}})));
    }
}

TEST(Floors, OnlyPageableMemoryMayBeStagedOutsideTheEvent) {
    const std::vector<TimedSize> a_tenth{cheap, {large, 2 * millisecond, 200 * microsecond}};
    EXPECT_FALSE(under_a_floor(run_of(transfer_job("write"), a_tenth)));
    EXPECT_TRUE(under_a_floor(run_of(transfer_job("write", "pinned"), a_tenth)));
}

TEST(Floors, AProgramsKernelsAndTransfersHaveOne) {
    for (const bool kernels : {true, false}) {
        for (const std::int64_t event_ns : {128, 200'000}) {
            tickproof::Run run =
                run_of({.workload = workload::Program("any")}, {cheap, {1024, 2 * millisecond, event_ns}});
            for (Trial& trial : run.trials) {
                std::vector<std::int64_t>& indices = trial.series[kernel_samples_series];
                for (std::int64_t index = 0; kernels && index < std::ssize(trial.samples); ++index) {
                    indices.push_back(index);
                }
            }
            const tickproof::Run launches = run_of({.workload = workload::Chain{}}, {cheap});
            run.manifest.jobs.push_back(launches.manifest.jobs[0]);
            run.trials.insert(run.trials.begin(), launches.trials[0])->job = 1;
            EXPECT_EQ(under_a_floor(run), event_ns == 128);
        }
    }
}

TEST(Floors, NeitherLoadNorASlowLaunchRaisesThem) {
    const Job kernel{.workload = workload::UserKernel{}};
    const TimedSize delayed{large, 4 * millisecond, 50 * microsecond};
    EXPECT_TRUE(under_a_floor(run_of(kernel, {cheap, delayed})));
    EXPECT_FALSE(under_a_floor(run_of(kernel, {{4, 3 * millisecond, 2000}, delayed})));
    EXPECT_FALSE(under_a_floor(run_of(kernel, {cheap, delayed}, 1))) << "one moment's load";

    tickproof::Run once_undisturbed = run_of(kernel, {cheap, delayed});
    Sample& sample = once_undisturbed.trials[0].samples[1];
    sample.host_end_ns = sample.host_begin_ns + delayed.event_ns + launch_ns;
    EXPECT_FALSE(under_a_floor(once_undisturbed));
}

TEST(FormOfAJob, NamesNoSourceAndSurvivesItsRemoval) {
    Job job{.workload = workload::UserKernel{.source = "secret", .kernel = "blur"}};
    const std::string form = form_of(job);
    EXPECT_EQ(form.find("secret"), std::string::npos);
    remove_source(job);
    EXPECT_EQ(form_of(job), form);
}

}  // namespace
}  // namespace tickproof
