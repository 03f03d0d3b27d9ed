#include "lab/earlier_nights.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "compare/made_runs.hpp"
#include "lab/store/lab_store.hpp"
#include "lab/store/layout.hpp"
#include "system/files.hpp"

namespace tickproof::earlier_nights_test {
namespace {

JudgedRun run_on(int day, double launch_ns) {
    JudgedRun run = made_runs::with_levels({{"a/launch", launch_ns}});
    // Processes this unlike let the noise model expect unlike nights.
    made_runs::metric_in(run, "a/launch").values = {0.96 * launch_ns, 1.04 * launch_ns, 0.96 * launch_ns,
                                                    1.04 * launch_ns, 0.96 * launch_ns, 1.04 * launch_ns};
    run.manifest.started = fmt::format("2020-01-{:02}T02:00:00Z", day);
    run.manifest.complete = true;
    return run;
}

class EarlierNights : public testing::Test {
protected:
    EarlierNights() {
        for (int day = 1; day <= 20; ++day) {
            const JudgedRun run = run_on(day, 12'000 + 7 * (day * day % 5));
            NightWriter writer(store, key, run.manifest.started);
            for (const char* name : layout::raw_files) {
                replace_file(writer.run_folder() / name, "");
            }
            writer.commit({.summary = run});
        }
        baseline = {store.night(key, store.night_ids(key).front()).summary};
    }

    ScratchFolder scratch;
    LabStore store = LabStore::open_or_create(scratch.path() / "store");
    DeviceKey key{"a node", "cpu"};
    Side baseline;
    std::vector<std::string> notices;
};

TEST_F(EarlierNights, ShowASlowdownThatTheAssumedNoiseHides) {
    const Side slow{run_on(21, 14'500)};
    EXPECT_EQ(compare(baseline, slow, {}).result, Result::inconclusive);
    EXPECT_EQ(compare(baseline, slow, {}, {.earlier = earlier_nights(baseline, slow, notices)}).result,
              Result::fail);
}

TEST_F(EarlierNights, EndBeforeTheCandidatesFirstRun) {
    EXPECT_EQ(earlier_nights(baseline, {run_on(9, 1), run_on(8, 1)}, notices).size(), 7);
}

TEST_F(EarlierNights, AreNoneOutsideAStoreAndANoticeInANewerOne) {
    EXPECT_TRUE(earlier_nights({{.source = scratch.path()}}, {run_on(21, 1)}, notices).empty());
    EXPECT_TRUE(notices.empty());
    replace_file(store.root() / layout::store_file, R"({"format": 2, "tickproof": "store"})");
    EXPECT_TRUE(earlier_nights(baseline, {run_on(21, 1)}, notices).empty());
    EXPECT_NE(notices.at(0).find("newer tickproof"), std::string::npos);
}

}  // namespace
}  // namespace tickproof::earlier_nights_test
