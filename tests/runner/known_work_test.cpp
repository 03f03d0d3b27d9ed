#include <gmock/gmock.h>

#include "model/device.hpp"
#include "model/error.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// Runs known work without counters, so that work for a PMU is tested on a machine that has none.
class UncountedContext final : public TrialContext {
public:
    UncountedContext(std::int64_t size, const workload::KnownWork& parameters)
        : job_{.workload = parameters, .timing = {.variants = {{size}}, .blocks = 2}} {
        registered<Workload>().at("known_work").run(*this);
    }

    const Job& job() const override { return job_; }
    Trial& trial() override { return trial_; }
    std::uint64_t seed() const override { return 1; }
    const Device& device() const override { throw std::logic_error("host work asked for the device"); }
    DeviceContext& driver() override { throw std::logic_error("host work loaded a driver"); }
    void sample(Command& /*command*/) override { throw std::logic_error("host work ran a command"); }
    void counted(const std::function<void()>& work) override { work(); }
    void progress() override {}

private:
    Job job_;
    Trial trial_;
};

TEST(KnownWork, EachKindDoesAsMuchAsItWasAsked) {
    for (const char* work :
         {"loop", "coin", "additions", "pages", "scopes", "chase", "read", "write", "traffic"}) {
        UncountedContext context(1024, {.work = work, .passes = 1, .tour = true});
        EXPECT_THAT(context.trial().series.at("done"), testing::ElementsAre(1024, 1024, 1024)) << work;
    }
}

TEST(KnownWork, EveryWindowHasItsEvidenceAndAnIdleTwin) {
    UncountedContext context(65'536, {.work = "read", .pinned = true, .idle = true, .evidence = true});
    const auto& series = context.trial().series;
    EXPECT_THAT(series.at("size"), testing::ElementsAre(65'536, 65'536, 0, 65'536, 0));
    EXPECT_GE(series.at("host_ns")[2], series.at("host_ns")[1] * 9 / 10);
    for (const char* name : {"interrupts", "remote_pages_ppm", "huge_pages_ppm", "faults", "switches"}) {
        EXPECT_EQ(series.at(name).size(), 5) << name;
    }
    // Wherever the kernel places the process's pages, it places the work's own too.
    for (const char* name : {"other_socket_pages_ppm", "cpuless_pages_ppm"}) {
        ASSERT_EQ(series.at(name).size(), 5) << name;
        EXPECT_EQ(series.at(name)[1] >= 0, series.at("remote_pages_ppm")[1] >= 0) << name;
    }
}

TEST(KnownWork, ASocketOutOfReachIsUnsupported) {
    EXPECT_THROW(UncountedContext(4096, {.work = "read", .socket = 4096}), Unsupported);
}

}  // namespace
}  // namespace tickproof
