#include <gmock/gmock.h>

#include "suites/judged_counters.hpp"
#include "suites/simulated_pmu.hpp"

namespace tickproof::suites::counters {
namespace {

using simulation::Occasion;
using simulation::uniform;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CountersSuite : public testing::Test, protected simulation::JudgedCounters {
protected:
    // Bends the counts of the events whose names begin so, and judges the run.
    void judge_with(const std::string& events, const std::function<void(Count&, const Occasion&)>& bend) {
        pmu.bend = [&](Count& count, const Occasion& at) {
            if (count.event.starts_with(events)) {
                bend(count, at);
            }
        };
        run = pmu.run();
        found = simulation::judge_counters(run);
    }

    simulation::SimulatedPmu pmu;
    tickproof::Run run;
};

TEST_F(CountersSuite, AHealthyMachineIsExact) {
    judge_with("", [](Count&, const Occasion&) {});
    for (const auto& [id, finding] : found) {
        EXPECT_TRUE(finding.verdict == Grade::trusted || id.starts_with("gpu")) << id << finding.summary;
    }
    EXPECT_EQ(found.at("grades").value, 19);
    const auto& details = found.at("instructions").details;
    EXPECT_EQ(std::get<double>(details.at("overhead")), 800);
    EXPECT_EQ(std::get<double>(details.at("least_work")), 400'000);
    EXPECT_NEAR(std::get<double>(details.at("read_cost_ns")), 300, 1e-6);
}

TEST_F(CountersSuite, HeavyBackgroundIsNoiseAndIsNamed) {
    judge_with("memory-read",
               [&](Count& count, const Occasion&) { *count.raw += std::llround(1e8 * uniform(pmu.random)); });
    EXPECT_THAT(miscounts(), IsEmpty());
    EXPECT_EQ(detail("memory-read"), "noisy");
    EXPECT_EQ(detail("variation/memory-read", "cause"), "background");
}

TEST_F(CountersSuite, OneBurstOfBackgroundIsNoFault) {
    judge_with("memory-read", [](Count& count, const Occasion& at) {
        *count.raw += at.size > 0 && at.process == 0 && at.block == 0 ? gibibyte : 0;
    });
    EXPECT_THAT(miscounts(), IsEmpty());
}

TEST_F(CountersSuite, ACounterThatSharesThePmuIsMultiplexed) {
    judge_with("branches", [](Count& count, const Occasion&) {
        *count.raw /= 3;
        count.running_ns /= 3;
    });
    EXPECT_EQ(detail("branches"), "multiplexed");
    EXPECT_NEAR(*found.at("branches").value, 1, 0.001);
    EXPECT_THAT(miscounts(), IsEmpty());
}

TEST_F(CountersSuite, ACounterThatDoesNotRunOnOneKindOfCoreIsALimit) {
    judge_with("branches", [](Count& count, const Occasion& at) {
        if (at.job.workload.as<workload::KnownWork>().tour && at.block == at.job.timing.blocks - 1) {
            count.raw = count.running_ns = 0;
        }
    });
    EXPECT_EQ(detail("branches"), "multiplexed");
    EXPECT_THAT(miscounts(), IsEmpty());
}

TEST_F(CountersSuite, MemoryThatNoControllerServesIsNotMeasured) {
    for (const double share : {1.0, 0.5}) {
        pmu.cpuless_share = {{0, share}, {1, share}};
        judge_with("memory-", [&](Count& count, const Occasion&) {
            count.raw = std::llround((1 - share) * static_cast<double>(*count.raw));
        });
        EXPECT_THAT(miscounts(), IsEmpty());
        for (const char* id : {"memory-read", "memory-write/socket1"}) {
            EXPECT_EQ(detail(id), "not_measured") << id;
            EXPECT_THAT(found.at(id).summary, HasSubstr("CXL"));
        }
    }
}

// A remote write also updates the coherence directory in memory, and so may count twice.
TEST_F(CountersSuite, ASocketWhoseMemoryIsAllRemoteIsNotGraded) {
    pmu.other_socket_share = {{0, 1}, {1, 1}};
    judge_with("memory-", [](Count& count, const Occasion& at) {
        const bool local = count.socket == at.job.workload.as<workload::KnownWork>().socket;
        count.raw = local ? 0 : at.size * (count.event == "memory-write" ? 2 : 1);
    });
    EXPECT_THAT(miscounts(), IsEmpty());
    EXPECT_EQ(detail("memory-read"), "exact");
    EXPECT_EQ(detail("memory-read/socket0"), "not_measured");
    EXPECT_THAT(found.at("memory-read/socket0").summary, HasSubstr("another socket"));
}

TEST_F(CountersSuite, RemoteBytesThatNoSocketCountsAreStillAMiscount) {
    pmu.other_socket_share = {{0, 1}, {1, 1}};
    judge_with("memory-read", [](Count& count, const Occasion&) { count.raw = 0; });
    EXPECT_THAT(miscounts(), ElementsAre("memory-read"));
}

TEST_F(CountersSuite, AMemorySideCacheMayHideTrafficOrAddItsOwn) {
    pmu.memory_side_cache = true;
    for (const int factor : {0, 3}) {
        judge_with("memory-", [&](Count& count, const Occasion&) { *count.raw *= factor; });
        EXPECT_THAT(miscounts(), IsEmpty()) << factor;
        EXPECT_EQ(found.at("memory-read").verdict, Grade::limited);
    }
}

TEST_F(CountersSuite, AGuestThatCountsAlmostNothingIsWrong) {
    judge_with("branches", [](Count& count, const Occasion&) { count.raw = 395; });
    EXPECT_THAT(miscounts(), ElementsAre("branches"));
    EXPECT_EQ(detail("papi/branches"), "exact");
    EXPECT_EQ(found.at("grades").verdict, Grade::untrusted);
}

TEST_F(CountersSuite, OneCountSixteenTimesTooHighIsWrong) {
    judge_with("PAPI_TOT_INS", [](Count& count, const Occasion& at) {
        *count.raw *= at.process == 1 && at.block == 2 && at.size == 100'000 ? 16 : 1;
    });
    EXPECT_THAT(miscounts(), ElementsAre("papi/instructions"));
    EXPECT_THAT(found.at("papi/instructions").summary, HasSubstr("1 of 60 windows"));
}

TEST_F(CountersSuite, HalvedOrDoubledTrafficIsWrong) {
    for (const double factor : {0.5, 2.0}) {
        judge_with("memory-write", [factor](Count& count, const Occasion&) { count.scale = factor; });
        EXPECT_THAT(miscounts(), ElementsAre("memory-write", "memory-write/socket0", "memory-write/socket1"));
    }
}

TEST_F(CountersSuite, NamesTheSocketThatMiscounts) {
    judge_with("memory-read", [](Count& count, const Occasion&) { count.scale = count.socket == 1 ? 2 : 1; });
    EXPECT_THAT(miscounts(), ElementsAre("memory-read/socket1"));
}

TEST_F(CountersSuite, AnIgnoredScopeIsAMiscount) {
    judge_with("instructions", [](Count& count, const Occasion& at) {
        count.raw = at.job.workload.as<workload::KnownWork>().work == "scopes" ? 3005 * at.size : count.raw;
    });
    EXPECT_THAT(miscounts(), ElementsAre("scope/instructions"));
    EXPECT_EQ(found.at("scope/instructions").value, 2);
}

TEST_F(CountersSuite, AnUnavailableCounterKeepsItsObstacleAndCostsNoWork) {
    for (const Obstacle obstacle : {Obstacle::hardware, Obstacle::permission, Obstacle::library}) {
        judge_with("PAPI", [obstacle](Count& count, const Occasion&) {
            count = {.event = count.event,
                     .reason = "Why.",
                     .remedy = "How.",
                     .obstacle = obstacle,
                     .window = count.window};
        });
        EXPECT_EQ(detail("papi/instructions", "obstacle"), name_of(obstacle));
        EXPECT_EQ(found.at("papi/instructions").verdict, Grade::not_measured);
        EXPECT_EQ(found.at("papi/instructions").remedy, "How.");
        EXPECT_EQ(detail("instructions"), "exact");
        EXPECT_TRUE(std::ranges::none_of(run.manifest.jobs,
                                         [](const Job& job) { return job.name.starts_with("known/papi"); }));
    }
}

TEST_F(CountersSuite, ExplainsANamedEventByExperiment) {
    pmu.named_events = {"unc_m_pmm_wpq_inserts"};
    const std::string id = "variation/unc_m_pmm_wpq_inserts";
    const auto vary = [&](const std::function<double(const Occasion&)>& factor) {
        judge_with("unc_", [&](Count& count, const Occasion& at) { count.scale = factor(at); });
        return detail(id, "cause");
    };
    EXPECT_EQ(vary([](const Occasion&) { return 1; }), "none");
    EXPECT_EQ(found.at(id).verdict, Grade::trusted);
    EXPECT_EQ(vary([&](const Occasion&) { return 1 + uniform(pmu.random); }), "none");
    EXPECT_EQ(found.at(id).verdict, Grade::limited);
    EXPECT_EQ(vary([](const Occasion& at) { return 1 + at.migrations; }), "migration");
    EXPECT_THAT(found.at(id).headline, HasSubstr("points to migration"));
    EXPECT_EQ(vary([&](const Occasion& at) { return at.size > 32 * mebibyte ? 1 : uniform(pmu.random); }),
              "cache");
    vary([](const Occasion&) { return 0; });
    EXPECT_THAT(found.at(id).summary, HasSubstr("says nothing"));
}

TEST_F(CountersSuite, ANamedEventWithAKnownAnswerLeadsWithItsGrade) {
    pmu.named_events = {"page-faults"};
    judge_with("", [](Count&, const Occasion&) {});
    EXPECT_EQ(found.at("page-faults").headline, "page-faults is exact on known work");
    EXPECT_FALSE(found.at("task-clock").key);
}

TEST_F(CountersSuite, NoTrialsGiveNoGrades) {
    const StampAudit audit = audit_stamps(run);
    for (const Finding& finding : find_suite("counters").judge(Readings(run, "counters", audit))) {
        EXPECT_EQ(finding.verdict, Grade::not_measured) << finding.id;
    }
}

}  // namespace
}  // namespace tickproof::suites::counters
