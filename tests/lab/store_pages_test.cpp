#include "lab/store_pages.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "lab/fleet/slurm.hpp"
#include "lab/store/fleet_round.hpp"
#include "lab/store/layout.hpp"
#include "runs/findings_file.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof::store_pages_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class StorePagesTest : public testing::Test {
protected:
    void add_night(const std::string& host, Result result, std::time_t age_s = 0) const {
        NightWriter writer(store, {host, "gpu"}, utc_text(std::time(nullptr) - age_s));
        for (const char* name : layout::raw_files) {
            replace_file(writer.run_folder() / name, "");
        }
        writer.commit({.verdict = {.result = result}});
    }
    Judgement rewrite(const FleetExpectation& expectation = {}) const {
        return rewrite_store_pages(store.root(), expectation, false).judgement;
    }
    std::string text_of(const char* name) const { return read_file(store.root() / name, 1 << 20); }

    ScratchFolder scratch;
    LabStore store = LabStore::open_or_create(scratch.path());
};

TEST_F(StorePagesTest, ANamedMachineMustReport) {
    EXPECT_EQ(rewrite().result, Result::inconclusive);
    add_night("node1", Result::pass);
    EXPECT_EQ(rewrite().result, Result::pass);
    EXPECT_EQ(rewrite({.nodes = {"node[1-2]"}}).headline, "Of 2 machines, node2 did not report; 1 passed.");
    EXPECT_THAT(text_of("tickproof.prom"), HasSubstr("{host=\"node2\",result=\"inconclusive\"} 1\n"));
    EXPECT_THAT(text_of("junit.xml"),
                HasSubstr("<error message=\"inconclusive: `tickproof nightly` has not yet"));
}

TEST_F(StorePagesTest, AnOldNightDoesNotCountAndARetiredDeviceIsNotExpected) {
    add_night("node1", Result::pass);
    add_night("node2", Result::pass, std::time_t{40} * 3600);
    EXPECT_EQ(rewrite().result, Result::inconclusive);
    EXPECT_EQ(rewrite({.max_age_hours = 48}).result, Result::pass);
    store.approve({"node2", "gpu"}, {}, "someone");
    EXPECT_EQ(rewrite().result, Result::pass);
    EXPECT_EQ(rewrite({.nodes = {"node2"}}).result, Result::inconclusive);
}

TEST_F(StorePagesTest, YesterdaysPassEndsWhenAnotherMachineHasRunTonight) {
    constexpr std::time_t hour_s = 3600;
    add_night("node1", Result::pass, 24 * hour_s);
    add_night("node2", Result::pass, 24 * hour_s);
    EXPECT_EQ(rewrite().result, Result::pass);
    add_night("node1", Result::pass, 6 * hour_s);  // an extra run in the evening
    EXPECT_EQ(rewrite().result, Result::pass);
    add_night("node1", Result::pass);
    EXPECT_EQ(rewrite().headline, "Of 2 machines, node2 did not report; 1 passed.");
    EXPECT_EQ(rewrite({.max_age_hours = 48}).result, Result::pass);
}

TEST_F(StorePagesTest, ANightThatAllMissedIsNoPassInTheMorning) {
    add_night("node1", Result::pass, std::time_t{30} * 3600);
    EXPECT_EQ(rewrite().result, Result::inconclusive);
}

TEST_F(StorePagesTest, ANightDatedAheadIsNoPassAndHidesNoLaterNight) {
    for (const std::time_t ahead_s : {20 * 60, 400 * 24 * 3600}) {
        add_night("node1", Result::pass, -ahead_s);
        EXPECT_THAT(rewrite().digest.rows.at(0).at(2), HasSubstr("dated in the future"));
        add_night("node1", Result::fail);
        EXPECT_EQ(rewrite().result, Result::fail);
        EXPECT_THAT(text_of("junit.xml"), HasSubstr("<failure"));
        EXPECT_THAT(text_of("tickproof.prom"), HasSubstr("{result=\"fail\",scope=\"fleet\"} 1\n"));
        add_night("node1", Result::pass, -60);
        EXPECT_EQ(rewrite().result, Result::pass);
    }
}

TEST_F(StorePagesTest, AFailureStandsWhateverItsDate) {
    for (const std::time_t age_s : {-40 * 3600, 40 * 3600}) {
        add_night("node1", Result::fail, age_s);
        const Judgement fleet = rewrite();
        EXPECT_EQ(fleet.result, Result::fail);
        EXPECT_FALSE(fleet.complete);
    }
}

TEST_F(StorePagesTest, ANightThatNeverEndedReplacesAPassButNoFailure) {
    add_night("node1", Result::pass);
    const NightWriter killed(store, {"node1", "gpu"});
    EXPECT_THAT(rewrite().digest.rows.at(0).at(2), HasSubstr("begun and not ended"));
    add_night("node1", Result::pass);
    EXPECT_EQ(rewrite().result, Result::pass);
    const NightWriter first_ever(store, {"node2", "gpu"});
    EXPECT_EQ(rewrite().headline, "Of 2 machines, node2 did not report; 1 passed.");
    add_night("node1", Result::fail);
    const NightWriter killed_again(store, {"node1", "gpu"});
    EXPECT_EQ(rewrite().result, Result::fail);
}

TEST_F(StorePagesTest, ARoundDatedAheadGivesWayToTheNext) {
    save_round(store, {.id = "29990101T000000Z-000000"});
    for (int count = 0; count < 2; ++count) {
        const FleetRound round = begin_round(store);
        EXPECT_GT(round.id, last_round_id(store));
        save_round(store, round);
    }
}

TEST_F(StorePagesTest, OnlyANightOfTheRoundAnswersIt) {
    add_night("node1", Result::pass);
    FleetRound round = begin_round(store);
    round.nodes["node1"] = {store.night_ids({"node1", "gpu"}), "It was down."};
    save_round(store, round);
    EXPECT_THAT(rewrite().digest.rows.at(0).at(2), HasSubstr("It was down."));
    add_night("node1", Result::pass);
    EXPECT_EQ(rewrite().result, Result::pass);
    replace_file(store.root() / "fleet" / round.id / "round.json", "{");
    EXPECT_EQ(rewrite().result, Result::inconclusive);
}

TEST_F(StorePagesTest, AMachineWithALongNameAnswersForItsNode) {
    add_night("node1.lab", Result::pass);
    EXPECT_EQ(rewrite({.nodes = {"node1"}}).result, Result::pass);
    FleetRound round = begin_round(store);
    round.nodes["node1"] = {store.night_ids({"node1.lab", "gpu"}), "It was down."};
    save_round(store, round);
    EXPECT_EQ(rewrite().result, Result::inconclusive);
    add_night("node1.lab", Result::pass);
    EXPECT_EQ(rewrite().result, Result::pass);
}

TEST_F(StorePagesTest, RetiringAMachineReleasesItFromAnEarlierRoundOnly) {
    add_night("node1", Result::pass);
    add_night("node2", Result::pass);
    FleetRound round = begin_round(store);
    round.nodes["node2"] = {store.night_ids({"node2", "gpu"}), "It was down."};
    save_round(store, round);
    EXPECT_EQ(rewrite().result, Result::inconclusive);
    store.approve({"node2", "gpu"}, {}, "someone");
    EXPECT_EQ(rewrite().result, Result::pass);
    round.started = std::time(nullptr) + 1;
    save_round(store, round);
    EXPECT_EQ(rewrite().headline, "Of 2 machines, node2 did not report; 1 passed.");
}

TEST_F(StorePagesTest, APageThatIsNotDrawnAgainStaysOnlyWhileItsAnswerHolds) {
    add_night("node1", Result::pass);
    rewrite();
    replace_file(store.root() / "index.html", "pass");
    rewrite();
    EXPECT_TRUE(exists(store.root() / "index.html"));
    add_night("node1", Result::fail);
    rewrite();
    EXPECT_FALSE(exists(store.root() / "index.html"));
}

TEST_F(StorePagesTest, WritersAtOnceLeaveNoStalePage) {
    for (int wave = 1; wave <= 4; ++wave) {
        std::vector<std::jthread> writers;
        writers.reserve(8);
        for (int writer = 0; writer < 8; ++writer) {
            writers.emplace_back([this, host = "node" + std::to_string(10 * wave + writer)] {
                add_night(host, Result::pass);
                rewrite();
            });
        }
        writers.clear();
        EXPECT_EQ(load_findings(store.root() / "findings.json").title,
                  "Fleet of " + std::to_string(8 * wave) + " machines");
    }
}

TEST(Slurm, AsksForTheGpusThatItManagesInTheDefaultPartition) {
    const slurm::Nodes nodes = slurm::parse_nodes(
        "sinfo: a warning\n"
        "a|debug|idle|gpu:a100:2(S:0,1),gpu:1,mps:100|none\n"
        "a|main*|idle|gpu:a100:2(S:0,1),gpu:1,mps:100|none\n"
        "b|debug|down*|(null)|fan | PSU\n");
    const std::vector<std::string> arguments =
        slurm::sbatch_arguments("a", nodes.at("a"), {.time_limit_s = 61});
    EXPECT_THAT(arguments, testing::IsSupersetOf(
                               {"--gres=gpu:3", "--partition=main", "--exclusive", "--mem=0", "--time=2"}));
    EXPECT_THAT(slurm::sbatch_arguments("b", nodes.at("b"), {.more_arguments = {"--mem-per-cpu=2G"}}),
                testing::Not(Contains("--mem=0")));
    EXPECT_THAT(slurm::sbatch_arguments("b", nodes.at("b"), {}), Not(Contains(HasSubstr("gres"))));
    EXPECT_EQ(nodes.at("b").reason, "fan | PSU");
}

}  // namespace
}  // namespace tickproof::store_pages_test
