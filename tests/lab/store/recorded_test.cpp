// Labs keep stores for years, so these files are never recorded again.

#include "lab/store/store_records.hpp"
#include "made_store.hpp"
#include "runs/findings_file.hpp"

namespace tickproof::recorded_test {
namespace {

const std::filesystem::path records = RECORDED_RUNS "/records-1";

TEST(RecordedStore, OfFormat1OpensWhole) {
    const LabStore store = LabStore::open(RECORDED_RUNS "/store-1");
    const DeviceState state = store.states().at(0);
    std::vector<std::string> problems = state.problems;
    const Nights nights = store.nights(state.key, problems);
    EXPECT_TRUE(problems.empty());
    ASSERT_EQ(nights.size(), 3);
    EXPECT_TRUE(std::ranges::all_of(nights, &Night::whole));
    EXPECT_EQ(state.baseline.value().nights, std::vector{nights[0].id});
    EXPECT_EQ(nights[2].confirms, nights[1].id);
    EXPECT_EQ(nights[2].baseline, state.baseline.value().id);
}

TEST(RecordedStore, RecordsOfFormat1KeepTheirMeaning) {
    const Night night = read_night(records / "night.json").night;
    const Metric& metric = night.summary.judgement.metrics.at(1);
    EXPECT_EQ(metric.rule.id, "variance/fixed/host");
    EXPECT_EQ(metric.values.size(), 6);
    EXPECT_EQ(read_approval(records / "approval.json").faults.at(0).fault, Fault::order);
    EXPECT_EQ(read_round(records / "round.json").nodes.at("node1").earlier_nights,
              std::vector<std::string>{"20261225T192313Z"});
    for (const Judgement& verdict : {night.verdict, load_findings(records / "findings.json")}) {
        EXPECT_EQ(verdict.result, Result::inconclusive);
        EXPECT_NEAR(verdict.changes.at(0).interval.value()[0], 20.554, 0.001);
        EXPECT_EQ(verdict.changes.at(1).fault, Fault::order);
        EXPECT_EQ(verdict.changes.at(1).outcome, Outcome::same);
    }
}

TEST_F(MadeStore, ARecordOfANewerFormatIsRefused) {
    const auto newer = [&](const std::string& kind) {
        replace_file(scratch.path() / kind, R"({"format": 99, "tickproof": ")" + kind + "\"}");
        return scratch.path() / kind;
    };
    const std::string cause = "format 99, from a newer tickproof";
    expect_error_with(cause, [&] { read_night(newer("night")); });
    expect_error_with(cause, [&] { read_approval(newer("approval")); });
    expect_error_with(cause, [&] { read_round(newer("round")); });
}

}  // namespace
}  // namespace tickproof::recorded_test
