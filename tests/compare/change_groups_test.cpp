#include "compare/change_groups.hpp"

#include <gmock/gmock.h>

#include "compare/made_runs.hpp"
#include "model/workloads.hpp"

namespace tickproof::change_groups_test {

using testing::ElementsAre;

Change moved(const std::string& id, double old_ns, double new_ns, Place place = Place::unknown) {
    return {.id = id,
            .label = id,
            .outcome = new_ns > old_ns ? Outcome::worse : Outcome::better,
            .unit = "ns",
            .old_value = old_ns,
            .new_value = new_ns,
            .ratio = new_ns / old_ns,
            .place = place};
}

Change suspected(Change change) {
    change.outcome = Outcome::inconclusive;
    change.required = true;
    return change;
}

TEST(ChangeGroups, ACostOfEachCommandGathersTheTimesThatRoseByAsMuch) {
    const ChangeGroups groups =
        group_changes({moved("launch", 10'000, 14'000, Place::enqueue), moved("short", 5'000, 9'200),
                       moved("other", 1e6, 1.4e6), suspected(moved("long", 50'000, 54'000)),
                       suspected(moved("noise", 100, 190))},
                      {});
    ASSERT_EQ(groups.size(), 2);
    EXPECT_EQ(groups[0].title, "The enqueue call takes longer");
    EXPECT_THAT(groups[0].ids, ElementsAre("launch", "short", "long"));
    EXPECT_EQ(groups[1].title, "Other rose 40%");
}

TEST(ChangeGroups, ASlowerClockGathersWhatMovedByItsFactor) {
    Change rate = moved("rate", 130, 100);
    rate.unit = "GB/s";
    rate.higher_is_better = true;
    rate.outcome = Outcome::worse;
    const ChangeGroups groups =
        group_changes({moved("kernel", 1e5, 1.3e5, Place::gpu_clock), rate, moved("gain", 1.3e6, 1e6)}, {});
    ASSERT_EQ(groups.size(), 2);
    EXPECT_THAT(groups[0].ids, ElementsAre("kernel", "rate"));
    EXPECT_EQ(groups[1].outcome, Outcome::better);
}

TEST(ChangeGroups, ACaseIsPlacedByWhatItRuns) {
    const JudgedRun run{
        .manifest = {.jobs = {{.name = "read", .workload = workload::Transfer{}, .suite = "a"}}},
        .judgement = {.case_metrics = {{.rule = {.id = "median", .case_id = "a/cases/read"}}}}};
    const ChangeGroups groups =
        group_changes({moved("write", 10, 20, Place::transfer), moved("median", 1e5, 9e5)}, {run});
    EXPECT_THAT(groups.at(0).ids, ElementsAre("write", "median"));
}

TEST(ChangeGroups, WithoutAPlaceTheTitleSaysOnlyWhatIsShared) {
    const auto title = [](const Changes& changes) { return group_changes(changes, {}).at(0).title; };
    EXPECT_EQ(title({moved("a", 100, 110), moved("b", 1e6, 1.1e6)}), "Work takes about 10% longer");
    EXPECT_EQ(title({moved("a", 4'000, 8'000), moved("b", 40'000, 44'000)}), "Times rose by about 4 µs each");
}

TEST(ChangeGroups, AMetricIsNotHiddenBehindALesserOneForItsSize) {
    EXPECT_EQ(group_changes({moved("launch", 10, 15), moved("small", 4, 6, Place::execution)}, {}).size(), 2);
}

TEST(ChangeGroups, TheUndecidedAreGroupedByWhatTheyMeasureAndNeverBySize) {
    JudgedRun run;
    for (const char* id : {"read", "write"}) {
        run.judgement.metrics.push_back({.rule = {.id = id, .place = Place::transfer}});
    }
    Changes changes;
    for (const char* id : {"read", "a", "b", "write"}) {
        changes.push_back(suspected(moved(id, 10, 20)));
    }
    const ChangeGroups groups = group_changes(changes, {run});
    ASSERT_EQ(groups.size(), 1);
    EXPECT_EQ(groups[0].title, "It is unclear whether transfers take longer, beyond the tolerance");
    EXPECT_THAT(groups[0].ids, ElementsAre("read", "write"));
}

TEST(ChangeGroups, FaultsWaivedAndUnchangedMetricsHaveNone) {
    Changes changes(3, moved("a", 1, 2));
    changes[0].fault = Fault::crash;
    changes[1].waiver = "known";
    changes[2].outcome = Outcome::same;
    EXPECT_TRUE(group_changes(changes, {}).empty());
}

TEST(ChangeGroups, TheHeadlineNamesEachCauseOnce) {
    const JudgedRun slower =
        made_runs::with_levels({{"b/kernel", 800'000}, {"b/host", 840'000}, {"b/rate", 45}, {"a/slope", 2}});
    EXPECT_THAT(made_runs::against_quiet(slower).headline,
                testing::StartsWith(
                    "B/kernel rose 2 times (in execution), along with 1 related metric; b/rate fell 10%;"));
}

TEST(ChangeGroups, APassNamesItsLargestGain) {
    const JudgedRun faster =
        made_runs::with_levels({{"b/kernel", 200'000}, {"b/host", 210'000}, {"b/rate", 60}});
    EXPECT_THAT(
        made_runs::against_quiet(faster).headline,
        testing::StartsWith(
            "No new fault or regression; b/kernel fell 50% (in execution), and 2 other metrics got better."));
}

}  // namespace tickproof::change_groups_test
