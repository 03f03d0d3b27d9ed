#include "cli/comparison_summary.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <regex>

namespace tickproof {
namespace {

Change metric(const std::string& id, Outcome outcome, bool gating = true) {
    return {.id = id,
            .outcome = outcome,
            .gating = gating,
            .unit = "ns",
            .old_value = 4000,
            .new_value = 5240,
            .ratio = 1.31,
            .interval = {{1.27, 1.36}},
            .place = Place::enqueue,
            .remedy = "Add 2 runs.",
            .reproduce = "tickproof run --icd 'a  b' --suite " + id};
}

Change fault(const std::string& id, Outcome outcome) {
    return {.id = id, .outcome = outcome, .fault = Fault::order};
}

Judgement busy_comparison() {
    Judgement judgement{
        .result = Result::fail,
        .title = "A card",
        .headline = "A launch is slower.",
        .changes = {metric("a/launch", Outcome::worse), fault("a/new", Outcome::appeared),
                    metric("a/build", Outcome::worse), fault("a/known", Outcome::same),
                    fault("a/cured", Outcome::better), metric("a/aside", Outcome::same, false)}};
    judgement.changes[2].waiver = "Reported";
    for (int index = 0; index < 30; ++index) {
        judgement.changes.push_back(metric(fmt::format("a/steady{}", index), Outcome::same));
    }
    const Table differences{.rows = {{"Driver version", "580", "590"}, {"Kernel", "6.1", "6.8"}}};
    judgement.findings = {{.id = "sides/differences", .figures = {{.body = differences}}}};
    return judgement;
}

std::string summary_text(const Judgement& judgement, const Screen& screen = {}) {
    return fmt::format("{}", fmt::join(comparison_summary(judgement, screen), "\n"));
}

TEST(ComparisonSummary, NamesTheWorstTheFaultsTheDifferencesAndTheCommand) {
    const std::string text = summary_text(busy_comparison());
    std::size_t position = 0;
    for (const char* part :
         {"FAIL  A launch is slower.", "4 µs  5.24 µs  1.310 [1.270, 1.360]  worse: enqueue", "worse, waived",
          "new fault    a/new (order)", "known fault  a/known", "fixed fault  a/cured", "a/build: Reported",
          "Driver version (580 to 590), Kernel", "tickproof run --icd 'a  b' --suite a/launch\n",
          "33 metrics: 2 worse, 31 same. 3 faults: 1 new, 1 known, 1 fixed."}) {
        position = text.find(part, position);
        ASSERT_NE(position, std::string::npos) << part << " is not in its place in\n" << text;
    }
    EXPECT_EQ(text.find("a/aside"), std::string::npos);
}

TEST(ComparisonSummary, TheTableShrinksToLeaveRoomForThePathAndThePrompt) {
    EXPECT_EQ(comparison_summary(busy_comparison(), {.rows = 24}).size(), 22);
    EXPECT_NE(summary_text(busy_comparison(), {.rows = 24}).find("and 25 more"), std::string::npos);
    EXPECT_NE(summary_text(busy_comparison(), {.rows = 60}).find("a/steady29"), std::string::npos);
}

TEST(ComparisonSummary, ANarrowScreenKeepsTheRatios) {
    const std::string text = summary_text(busy_comparison(), {.columns = 60});
    EXPECT_NE(text.find("1.310 [1.270, 1.360]  worse"), std::string::npos);
    EXPECT_EQ(text.find("µs"), std::string::npos);
}

TEST(ComparisonSummary, ColourChangesNoLayout) {
    const std::string coloured = summary_text(busy_comparison(), {.columns = 60, .colour = true});
    EXPECT_NE(coloured.find("\x1b[31mworse: enqueue\x1b[0m"), std::string::npos);
    EXPECT_EQ(std::regex_replace(coloured, std::regex("\x1b\\[[0-9]+m"), ""),
              summary_text(busy_comparison(), {.columns = 60}));
}

TEST(ComparisonSummary, WithoutAFailureItSaysWhatWouldDecide) {
    const std::string text = summary_text({.changes = {metric("a/\x1b[2J", Outcome::inconclusive)}});
    EXPECT_NE(text.find("to decide    Add 2 runs."), std::string::npos);
    EXPECT_EQ(text.find("reproduce"), std::string::npos);
    EXPECT_EQ(text.find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace tickproof
