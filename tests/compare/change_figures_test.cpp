#include "compare/change_figures.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace tickproof::change_figures_test {

Change metric_change(const std::string& id, Outcome outcome, bool gating) {
    return {.id = id,
            .outcome = outcome,
            .gating = gating,
            .old_value = 1,
            .new_value = 1.3,
            .ratio = 1.3,
            .interval = {{1.2, 1.4}}};
}

JudgedRun run_with(const std::string& id, std::vector<double> values) {
    return {.judgement = {.metrics = {{.rule = {.id = id}, .values = std::move(values)}}}};
}

TEST(ChangeFigures, TheForestHoldsTheGatingAndChangedMetricsInTheirOrder) {
    Changes changes{metric_change("a/worse", Outcome::worse, false),
                    metric_change("a/open", Outcome::inconclusive, true),
                    metric_change("a/quiet", Outcome::same, false),
                    {.id = "a/gone", .outcome = Outcome::missing, .gating = true}};
    changes[0].tolerance = 0.25;
    const Figure forest = change_figures(changes, {}, {}, {}).at(0);
    EXPECT_EQ(forest.title, "1 of 3 compared metrics got worse; 1 is undecided");
    const auto& rows = std::get<Intervals>(forest.body).rows;
    ASSERT_EQ(rows.size(), 3);
    EXPECT_EQ(rows[0].group, "worse");
    EXPECT_EQ(rows[1].label, "a/worse");
    EXPECT_TRUE(std::isnan(rows[1].value));
    EXPECT_EQ(rows[1].interval, (std::array{0.8, 1.25}));
    EXPECT_EQ(rows[2].label, "a/open");
}

TEST(ChangeFigures, ALowerRateLiesOnTheSameSideAsALongerTime) {
    const Change rate{.id = "a/rate",
                      .outcome = Outcome::worse,
                      .ratio = 0.5,
                      .interval = {{0.25, 0.8}},
                      .higher_is_better = true};
    const auto rows = std::get<Intervals>(change_figures({rate}, {}, {}, {}).at(0).body).rows;
    EXPECT_EQ(rows.at(0).value, 2);
    EXPECT_EQ(rows.at(0).interval, (std::array{1.25, 4.0}));
}

TEST(ChangeFigures, OneCauseDoesNotCrowdAnotherOutOfTheForest) {
    Changes changes;
    ChangeGroups groups(2);
    for (int number = 0; number <= 40; ++number) {
        changes.push_back(metric_change(std::to_string(number), Outcome::worse, false));
        groups.at(number / 40).ids.push_back(changes.back().id);
    }
    const auto rows = std::get<Intervals>(change_figures(changes, groups, {}, {}).at(0).body).rows;
    EXPECT_EQ(rows.size(), 4);
    EXPECT_EQ(rows.back().label, "40");
}

TEST(ChangeFigures, OnlyAWorseMetricShowsEveryProcessOfEveryRun) {
    const Side baseline{run_with("a/launch", {1, 2}), run_with("a/launch", {3}), run_with("a/other", {9})};
    const Side candidate{run_with("a/launch", {4, 5})};
    const auto figures = change_figures({metric_change("a/launch", Outcome::worse, true)},
                                        {{.ids = {"a/launch"}}}, baseline, candidate);
    EXPECT_EQ(figures.at(1).name, "change-a-launch");
    const auto& groups = std::get<Distribution>(figures.at(1).body).groups;
    EXPECT_EQ(groups.at(0).values, (std::vector<double>{1, 2, 3}));
    EXPECT_EQ(groups.at(1).values, (std::vector<double>{4, 5}));
    EXPECT_EQ(
        change_figures({metric_change("a/launch", Outcome::same, true)}, {}, baseline, candidate).size(), 1);
}

TEST(ChangeFigures, FaultsAloneGiveNoFigure) {
    EXPECT_TRUE(change_figures({{.id = "a/order", .fault = Fault::order}}, {}, {}, {}).empty());
}

}  // namespace tickproof::change_figures_test
